from ownerfactor.condor.job_history import entries
from ownerfactor.model.job_ads import FINISHED, finished_job
from ownerfactor.submit.memory import HistoryTail


def entry(seconds):
    return f'Owner = "ann"\nJobStatus = 4\nCommittedTime = {seconds}\n*** Offset = 0 ProcId = 0\n'


def test_each_job_is_read_once_through_half_written_entries_and_rotations(tmp_path):
    history, tail = tmp_path / "history", HistoryTail()

    def news(text):
        with history.open("a") as file:
            file.write(text)
        return [finished_job(ad).seconds for ad in entries(tail.read(history), FINISHED)]

    assert list(tail.read(history)) == []
    assert news(entry(1) + entry(2)[:-5]) == [1]
    assert news(entry(2)[-5:]) == [2]
    assert news("") == []
    with history.open("a") as file:
        file.write(entry(3))
    history.rename(tmp_path / "history.20260101T000000")
    assert news(entry(4)) == [3, 4]
    assert news(entry(5)) == [5]
