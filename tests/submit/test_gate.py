"""Which jobs `learn` gates. tests/desktop/setup/test_placement.py has the machine's side."""

from ownerfactor.base.levels import HOUR
from ownerfactor.condor.job_history import JobStatus
from ownerfactor.model.learner import Learner, Profile
from ownerfactor.submit.learn import revisions
from ownerfactor.submit.schedd import OurAttributes, QueuedJob

NOW = 10**9


def job(hours, waited=300, status=JobStatus.IDLE, takes_gate=True):
    profile, ours = Profile(("ann",), stated=hours * HOUR), OurAttributes(None, None, None)
    return QueuedJob("1", "0", status, NOW - waited, 0, profile, ours, takes_gate)


def gates(*jobs):
    return [ours.OwnerMinChance for _, ours in revisions(jobs, Learner(), 0.7, NOW)]


def test_a_job_makes_way_only_for_a_much_shorter_one_in_the_backlog():
    assert gates(job(8), job(4), job(1)) == [0.7, 0.7, 0]
    assert gates(job(8), job(6)) == [0, 0]
    assert gates(job(8), job(1, status=JobStatus.HELD), job(1, waited=299)) == [0, 0, 0]


def test_a_new_job_and_one_that_opts_out_have_no_gate():
    assert gates(job(8, waited=299), job(8, takes_gate=False), job(1)) == [0, 0, 0]
