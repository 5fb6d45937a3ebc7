import math
from itertools import combinations

import pytest

from ownerfactor.base import palette

# Linear RGB as each kind of dichromat sees it, after Machado, Oliveira and Fernandes (2009).
VISION = {
    "usual": [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
    "protanopia": [(0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)],
    "deuteranopia": [(0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)],
    "tritanopia": [(1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)],
}
RGB_TO_XYZ_OF_WHITE = [(0.434, 0.376, 0.190), (0.213, 0.715, 0.072), (0.018, 0.109, 0.873)]


def times(matrix, vector):
    return [min(1, max(0, sum(a * b for a, b in zip(r, vector, strict=True)))) for r in matrix]


def lab(colour, vision):
    linear = [((byte / 255 + 0.055) / 1.055) ** 2.4 for byte in bytes.fromhex(colour[1:])]
    x, y, z = (max(v, 0.009) ** (1 / 3) for v in times(RGB_TO_XYZ_OF_WHITE, times(vision, linear)))
    return 116 * y - 16, 500 * (x - y), 200 * (y - z)


@pytest.mark.parametrize("vision", VISION.values(), ids=VISION)
def test_colour_blind_readers_can_tell_every_pair_apart(vision):
    colours = {colour for _, colour in palette.SLOTS.values()} | {palette.OFF, palette.UNKNOWN}
    pairs = combinations(colours, 2)
    assert [(a, b) for a, b in pairs if math.dist(lab(a, vision), lab(b, vision)) < 15] == []
