"""The page, in a real browser, from synthetic epochs."""

import pytest

from ownerfactor.base.levels import DAY, HOUR
from tests.desktop.views.test_pages_in_a_browser import HOSTILE, browser, visit  # noqa: F401
from tests.pool.outcomes.synthetic import LOGS, MONDAY, Run, epoch, pool
from tests.pool.outcomes.test_split import SPLIT, longer_waits, weeks_of
from tests.pool.outcomes.timeline import epochs, written


@pytest.fixture
def show(outcomes, saved, visit, tmp_path):  # noqa: F811
    def show(runs, *options):
        result = outcomes(saved(map(epoch, runs)), "--html", tmp_path / "o.html", *options)
        return visit((tmp_path / "o.html").read_text(encoding="utf-8")), result

    return show


def heights(page, selector):
    return [part.bounding_box()["height"] for part in page.locator(selector).all()]


def test_the_page_answers_first_and_its_chart_is_to_scale(show):
    runs = pool(56, 20, machines=30, danger=lambda day: 1 if day < 28 else 0.3)
    page, result = show(runs, "--split=2026-02-02")
    assert result["split"]["summary"].startswith(page.inner_text("h1"))
    assert "Evictions fell from" in page.inner_text(".lead")
    assert "2026-01-05 to 2026-03-0" in page.inner_text(".byline")
    assert "UTC" in page.inner_text(".byline") and "2026" in page.inner_text(".plot")
    assert page.locator("#machines tbody tr").count() == 30

    plot = page.locator(".plot").first
    box, top = plot.bounding_box(), float(plot.locator(".gridline").last.text_content().strip("%"))
    drawn = [height / box["height"] * top / 100 for height in heights(plot, "li i")]
    true = [week["evictions"] / week["attempts"] for week in result["weeks"]]
    assert drawn == pytest.approx(true, abs=0.002)
    divide = (plot.locator(".divide").bounding_box()["x"] - box["x"]) / box["width"]
    assert divide == pytest.approx(4 / len(true), abs=0.002)


def test_what_got_worse_is_the_heading(outcomes, saved, visit, tmp_path):  # noqa: F811
    outcomes(saved(written(epochs, weeks_of(longer_waits))), SPLIT, "--html", tmp_path / "o.html")
    page = visit((tmp_path / "o.html").read_text(encoding="utf-8"))
    assert page.inner_text("h1").endswith("and waiting and finished work got worse")
    marked = page.locator("#comparison .worse th:first-child").all_inner_texts()
    assert marked == ["Mean turnaround", "Mean wait", "Finished h/day"]
    assert "cannot show jobs that still wait" in page.inner_text("#comparison")


def test_a_partial_week_is_marked(show):
    page, result = show(Run(day, MONDAY + day * DAY, HOUR) for day in range(2, 37))
    partial = [True, False, False, False, False, True]
    assert [week["partial"] for week in result["weeks"]] == partial
    columns = page.locator(".plot").last.locator("li").all()
    assert [column.get_attribute("class") == "partial" for column in columns] == partial
    assert "Part of a week" in page.inner_text("#charts")
    assert page.inner_text("#weeks tbody th") == "2026-01-05 (part)"


def test_the_page_shows_the_visits_survived(outcomes, visit, tmp_path):  # noqa: F811
    outcomes(LOGS / "long-visit/job.log", "--html", tmp_path / "o.html")
    page = visit((tmp_path / "o.html").read_text(encoding="utf-8"))
    assert page.locator("#visits dd").all_inner_texts() == ["2", "0.013", "0.184"]


def test_a_few_days_are_drawn_with_their_gaps_and_names_stay_text(show):
    runs = [Run(1, MONDAY, HOUR, 1011, HOSTILE), Run(1, MONDAY + 3 * DAY, HOUR)]
    page, _ = show(runs, "--split=2026-01-06")
    assert page.inner_text("h1") == "Too little is recorded before the split"
    columns = page.locator(".plot").first.locator("li").all()
    assert [column.locator("i.few").count() for column in columns] == [1, 0, 0, 1]
    assert page.locator(".mean").count() == 0
    assert page.inner_text("#machines tbody th") == HOSTILE.lower()


@pytest.mark.parametrize(
    ("runs", "headline"),
    [
        ([], "No attempt has ended yet"),
        ([Run(1, MONDAY, 0)], "0 of 1 attempt evicted"),
        ([Run(1, MONDAY - 9000 * DAY, 9), Run(2, MONDAY, 9, 1011)], "1 of 2 attempts evicted"),
    ],
)
def test_odd_records_still_make_a_page(show, runs, headline):
    assert show(runs)[0].inner_text("h1") == headline


def test_the_page_never_replaces_a_record(printed, saved):
    path = saved(text := epoch(Run(1, MONDAY, HOUR)))
    assert "is an input" in printed(path, "--html", path, status=1)
    assert path.read_text() == text
