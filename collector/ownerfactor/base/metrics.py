"""Gauges in the text format of node_exporter's textfile collector."""

from collections.abc import Mapping


def labels(**pairs: str) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    return "{" + ",".join(f'{key}="{text.translate(escapes)}"' for key, text in pairs.items()) + "}"


def family(name: str, meaning: str, series: Mapping[str, float]) -> str:
    """One gauge, with a value for each set of `labels`. With no value it is left out."""
    name = f"ownerfactor_{name}"
    samples = "".join(f"{name}{which} {value:.12g}\n" for which, value in series.items())
    return samples and f"# HELP {name} {meaning}\n# TYPE {name} gauge\n{samples}"
