"""Lengths as people write them. tests/daemons/test_submit.py gives the same to a real schedd."""

import pytest

from ownerfactor.base.levels import DAY, HOUR
from ownerfactor.model.stated import seconds_in

WRITTEN = {
    "7200": 2 * HOUR,
    "7.2E+03": 2 * HOUR,
    '" 7200.0 "': 2 * HOUR,
    '"2d"': 2 * DAY,
    '"8 Hours"': 8 * HOUR,
    '"08:00:00"': 8 * HOUR,
    '"36:00:00"': 36 * HOUR,
    '"1h 30min"': 1.5 * HOUR,
    '"1.5h"': 1.5 * HOUR,
    '"010m"': 600,
    '"7200 seconds"': 2 * HOUR,
    **dict.fromkeys(('"08:00"', '"1-00:00:00"', '"1,5h"', '"2 months"', '"8 weekends"')),
    **dict.fromkeys(('"1e5"', '"-2h"', '"0h"', '""', "true", "{1}", '"$(DOLLAR)(x)"', r'"1\"h"')),
}


@pytest.mark.parametrize(("written", "seconds"), WRITTEN.items())
def test_a_length_is_read_right_or_not_at_all(written, seconds):
    assert seconds_in(written) == seconds
