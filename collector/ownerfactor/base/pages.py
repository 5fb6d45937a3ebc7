"""Self-contained HTML pages. They fetch nothing, and can be read with scripts off."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ownerfactor.base import palette, words


def render(template: Path, **values: object) -> str:
    environment = Environment(
        loader=FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(palette=palette, words=words)
    return environment.get_template(template.name).render(values)
