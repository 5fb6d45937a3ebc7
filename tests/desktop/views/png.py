"""Just enough of PNG to look at the pixels that rrdgraph drew."""

import struct
import zlib
from itertools import groupby


def colours_across(image: bytes, y: int, wanted: dict[str, str]) -> list[tuple[str, int]]:
    """The runs of wanted colours in one line of pixels, as (name, width)."""
    names = {colour: name for name, colour in wanted.items()}
    runs = ((names.get(colour), len(list(run))) for colour, run in groupby(_line(image, y)))
    # Grid lines cut the runs, and letters hold a stray pixel of any grey.
    kept = [(name, width) for name, width in runs if name and width > 2]
    return [(name, sum(w for _, w in run)) for name, run in groupby(kept, lambda run: run[0])]


def _line(image: bytes, y: int) -> list[str]:
    width, _, _, kind = struct.unpack(">IIBB", image[16:26])
    size = {2: 3, 6: 4}[kind]
    packed, at = b"", 8
    while at < len(image):
        length, name = struct.unpack_from(">I4s", image, at)
        packed += image[at + 8 : at + 8 + length] if name == b"IDAT" else b""
        at += length + 12
    data, stride = zlib.decompress(packed), width * size + 1
    line = bytearray(size + width * size)
    for start in range(0, (y + 1) * stride, stride):
        above, line = line, bytearray(size) + data[start + 1 : start + stride]
        for i in range(size, len(line)):
            a, b, c = line[i - size], above[i], above[i - size]
            paeth = data[start] == 4 and min((a, b, c), key=lambda v: abs(a + b - c - v))
            line[i] = (line[i] + (0, a, b, (a + b) // 2, paeth)[data[start]]) % 256
    return ["#" + line[i : i + 3].hex().upper() for i in range(size, len(line), size)]
