"""The rank of a machine with no forecast is the same in Python and in HTCondor."""

import re

import pytest

from ownerfactor.model import ranking
from ownerfactor.pool.checks import _rank_of


@pytest.mark.parametrize("score", [None, 0.0, 0.37, 1.0])
@pytest.mark.parametrize("hours", [0.25, 4, 96])
def test_a_score_stands_in_for_a_missing_forecast(hours, score):
    macro = re.search("OwnerChanceOrScore = (.*)", ranking.MACROS)[1]
    in_htcondor = _rank_of({"OwnerFactor": score}, macro.replace("$(OwnerHours)", str(hours)))
    assert in_htcondor == pytest.approx(ranking.chance_from_score(hours, score))
