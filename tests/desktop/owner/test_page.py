"""The owner's page in a real browser, in each of its states. The history is synthetic."""

import re
import time

import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OFF, OWNER, Span
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.owner import choices, overview, worker
from ownerfactor.desktop.owner.controls import carry_out
from ownerfactor.desktop.owner.requests import Request
from tests.desktop.views.test_pages_in_a_browser import browser  # noqa: F401
from tests.fake_machine import NOON

PHONE = {"width": 360, "height": 740}
MIDNIGHT = NOON - 12 * HOUR
NO_FIGURE = "\N{EN DASH}"
QUESTIONS = ["What is recorded", "When it was in use", "Who can see what", "What you can do"]


@pytest.fixture(autouse=True)
def on_the_machine(machine):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        patch.setattr(time, "time", lambda: machine.wall)
        patch.setattr(choices, "CHOICES_DIR", machine.root / choices.CHOICES_DIR.relative_to("/"))
        patch.setattr(overview, "read_owners", lambda: ["alice"])
        yield
    time.tzset()


@pytest.fixture
def visit(browser, machine, tmp_path, monkeypatch):  # noqa: F811
    """Make the requests, open the page on a phone, and check what must hold in every state."""
    page = browser.new_page(viewport=PHONE)
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))

    def visit(*requests, is_owner=True, **knobs):
        sampler = machine.sampler(START="MY.OwnerKeepFree =!= true", **knobs)
        for request in requests:
            carry_out(Request(*request), sampler, is_owner=True)
        monkeypatch.setattr(worker, "usable_knobs", lambda: knobs)
        path = tmp_path / "page.html"
        path.write_text(worker._page(machine.state_dir, is_owner), encoding="utf-8")
        page.goto(path.as_uri())
        assert page.locator("h2").all_inner_texts() == QUESTIONS
        assert page.locator("#lately h2").bounding_box()["y"] < PHONE["height"]
        assert page.locator("#controls h2").bounding_box()["y"] < 2 * PHONE["height"]
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert not re.search(r"`|\d\.\d\d|Owner[A-Z]|None|sudo|setup", page.inner_text("body"))
        assert "dministrators" in page.inner_text("#readers")
        assert {url for url in fetched if not url.startswith("data:")} == {path.as_uri()}
        return page

    yield visit
    page.close()


@pytest.fixture
def month(machine):
    """Off until 06:00, and in use from 09:00 to 11:42: free for 85% of the time that it is on."""
    edges = (0, 6 * HOUR, 9 * HOUR, 11 * HOUR + 42 * 60, DAY)
    spans = [
        Span(day + start, min(day + end, NOON), levels)
        for day in range(MIDNIGHT - 40 * DAY, NOON, DAY)
        for start, end, levels in zip(edges, edges[1:], (OFF, FREE, OWNER, FREE), strict=False)
    ]
    merge_history(machine.state_dir, spans)


def shows_the_record(page):
    assert "85% was free" in page.inner_text("#lately")
    assert page.locator(".days tbody .number").all_inner_texts() == ["2 h 42"] * 15
    day, use = (page.locator(part).first.bounding_box() for part in (".day", ".day .is-owner"))
    assert 24 * (use["x"] - day["x"]) / day["width"] == pytest.approx(9, abs=0.1)
    page.click("summary")
    assert page.locator("details dd").all_inner_texts() == ["09:00 to 11:42"] * 15


def test_while_recording(visit, month):
    page = visit()
    assert "Recording is on" in page.inner_text("header")
    assert "at most 2 years" in page.inner_text("#recorded")
    assert re.search("alice.*Rounded averages.*in use now", page.inner_text("#readers"), re.DOTALL)
    controls = page.inner_text("#controls")
    assert all(f"mine {verb}" in controls for verb in ("keep-free", "pause", "opt-out", "erase"))
    assert "memory" not in controls
    shows_the_record(page)


def test_when_private_the_figures_are_still_the_records(visit, month):
    page = visit(OWNERFACTOR_PRIVATE="true")
    assert "Only rough chances" in page.inner_text("#readers")
    assert not re.search("averages|in use now", page.inner_text("#readers"))
    shows_the_record(page)


@pytest.mark.parametrize(
    ("request_", "said", "way_back"),
    [(("pause", DAY), "until Wed 10 Jun 2026, 12:00", "resume"), (("opt-out",), "opted", "opt-in")],
)
def test_when_stopped(visit, month, request_, said, way_back):
    page = visit(request_)
    assert page.inner_text("h1") == "Nothing is being recorded"
    assert said in page.inner_text("header")
    assert "a new computer with no history" in page.inner_text("#readers")
    assert f"mine {way_back}" in page.inner_text("#controls")
    shows_the_record(page)


def test_paused_time_is_shown_as_not_recorded_and_not_as_no_use(visit, month, machine):
    visit(("pause", 9 * DAY))
    machine.run(2 * DAY)
    page = visit()
    figures = page.locator(".days tbody .number").all_inner_texts()
    assert figures[:3] == [NO_FIGURE, NO_FIGURE, "2 h 42"]
    assert page.locator(".day").first.locator("i").get_attribute("class") == "is-unknown"


@pytest.mark.parametrize("first", [(), [("opt-out",)]])
def test_when_erased(visit, month, first):
    page = visit(*first, ("erase",))
    said = page.inner_text("#lately p")
    assert said == "Everything before Tue 09 Jun 2026, 12:00 was erased. There is no history."
    assert page.locator(".days").count() == 0


def test_when_new(visit, machine):
    assert visit().inner_text("#lately p") == "There is no history."
    machine.session(5, owner=True)
    page = visit()
    assert page.locator(".days tbody .number").all_inner_texts() == ["0 h 05"]
    assert "%" not in page.inner_text("#lately")


def test_someone_else_at_the_screen_gets_one_page_whatever_the_owner_did(visit, month):
    page = visit(is_owner=False)
    assert "mine keep-free" in page.inner_text("#controls")
    assert not re.search("alice|mine (pause|erase)|%|09:00", page.inner_text("body"))
    usual = page.content()
    for request in (("pause", DAY), ("opt-out",), ("erase",)):
        assert visit(request, is_owner=False).content() == usual


def test_it_tells_of_a_keep_free_and_of_jobs_that_stay_in_memory(visit, month, machine):
    page = visit(("keep-free",), OWNERFACTOR_KEEP_SUSPENDED="12h")
    assert "kept free of jobs until Tue 09 Jun 2026, 15:00" in page.inner_text("header")
    for told in (page.inner_text("#controls"), worker._text(machine.state_dir, True)):
        assert "stay in memory for up to 12 hours" in told and "when you need the memory" in told
        assert "“Keep this computer free” sends it away at once" in told
