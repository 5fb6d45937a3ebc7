"""Time in which HTCondor had hibernated the machine is off, and can be told from other off time."""

import pytest

from ownerfactor.base.levels import DOZING, FREE, HOUR, OFF, UNKNOWN, Span, total
from ownerfactor.desktop.history.reader import read_history
from ownerfactor.desktop.sampler.observer import Observer

IDLE = FREE._replace(memory_seen=1, slots_seen=1, slot_unclaimed=1)


def observe(machine, sampler, while_off):
    look = Observer.observe
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Observer, "observe", lambda self: look(self)._replace(while_off=while_off))
        machine.record(sampler, 1)


@pytest.mark.parametrize("power_off", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "hours"), [(DOZING, OFF, 3), (OFF, DOZING, 3), (OFF, OFF, 0)]
)
def test_the_observations_around_a_sleep_say_what_it_was(machine, power_off, before, after, hours):
    sampler = machine.sampler()
    observe(machine, sampler, before)
    if power_off:
        sampler.close()
        machine.reboot(off_for=3 * HOUR)
        sampler = machine.sampler()
    else:
        machine.sleep(3 * HOUR)
    observe(machine, sampler, after)
    observe(machine, sampler, OFF)
    machine.sleep(HOUR)
    observe(machine, sampler, OFF)
    assert machine.seconds() == (240, 0, 4 * HOUR)
    with read_history(machine.state_dir) as history:
        assert sum(s.seconds * s.levels.dozing for s in history.spans(0, 2**40)) == hours * HOUR


@pytest.mark.parametrize(
    ("parts", "share"),
    [
        ([DOZING, IDLE, IDLE], 1 / 3),
        ([OFF, IDLE, IDLE], 0),
        ([DOZING, OFF, IDLE], 1 / 3),
        ([OFF, UNKNOWN, IDLE._replace(free=0, unknown=1)], 0),
        ([IDLE._replace(free=0, off=1)], 0),  # sampled, and then overwritten by an import
    ],
)
def test_a_mean_never_shows_more_dozing_than_there_was(parts, share):
    mean = total([Span(0, 1, part) for part in parts], per=len(parts))
    assert mean.dozing == pytest.approx(share)
