import os
import shutil
import time
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import sync_playwright

from ownerfactor.attributes.assess import assess
from ownerfactor.condor.classad import plain
from ownerfactor.condor.collector import SlotAd
from ownerfactor.history.store import fill_history
from ownerfactor.levels import DAY, FREE, HOUR, OFF, OWNER, Span
from ownerfactor.pool.compare import rank_machines, summarise
from ownerfactor.replay.run import replay
from ownerfactor.report.pages import pool_page, replay_page
from tests.synthetic import office_desktop

T = 1_700_006_400  # a Wednesday, 00:00 UTC
HOSTILE = "</title><script>document.title=1</script><img src=x> {{ 7*7 }} 100%: 'é\" " + "w" * 90
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page, and check what must hold for all of them, in each tab and at each width."""
    page = browser.new_page()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    def visit(html):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        for width in (1200, 360):
            page.set_viewport_size({"width": width, "height": 800})
            for tab in [None, *page.locator(".tabs > label").all()]:
                if tab:
                    tab.dispatch_event("click")
                assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.reload()
        assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}
        assert complaints == []
        assert page.locator("script").count() == 0
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 300)")
        assert not {"None", "nan", "nan%"} & set(page.text_content("body").split())
        return page

    yield visit
    page.close()


@pytest.fixture
def report(ownerfactor, visit, tmp_path):
    def report(state_dir, *options):
        ownerfactor("report", "--state-dir", state_dir, "-o", tmp_path / "r.html", *options)
        return visit((tmp_path / "r.html").read_text(encoding="utf-8"))

    return report


def test_a_full_report_answers_first_and_agrees_with_the_ad(report, tmp_path):
    fill_history(tmp_path / "s", [*office_desktop(8, T - HOUR), Span(T - HOUR, T, FREE)])
    page = report(tmp_path / "s", "--at", T, "--title", HOSTILE)
    ad = plain(assess(tmp_path / "s", at=T))

    assert page.title() == f"{HOSTILE} · ownerfactor"
    assert page.inner_text("h1").endswith("for jobs, best outside working hours")
    assert page.locator(".heat tbody td[title]").count() == 7 * 24
    assert page.locator(".chances b").nth(2).inner_text() == f"{ad['OwnerFreeChance8h']:.0%}"
    assert "Brier score" in page.inner_text("#track-record")
    assert f"OwnerFactor = {ad['OwnerFactor']}" in page.inner_text("#ad")
    for tab, name in (("Day", "1d"), ("Week", "7d"), ("Month", "30d"), ("Year", "365d")):
        page.click(f"label:text('{tab}')")
        assert page.locator("figure img:visible").count() == 4
        assert f"OwnerFactor{name} = {ad['OwnerFactor' + name]}" in page.inner_text("#history")


def test_an_hour_of_data_claims_little(report, tmp_path):
    now = int(time.time())
    fill_history(tmp_path / "s", [Span(now - HOUR, now, OWNER)])
    page = report(tmp_path / "s")
    assert page.inner_text("h1") == "Too early to tell"
    assert page.locator(".heat .unseen").count() >= 7 * 24 - 2
    assert "The owner is present" in page.inner_text("#forecast")
    assert "No forecast can be judged" in page.inner_text("#track-record")


def test_with_no_data_the_page_says_how_to_start(report, tmp_path):
    page = report(tmp_path / "nothing <here>")
    assert page.inner_text("h1") == "No history yet"
    assert "ownerfactor setup execute" in page.inner_text("#start")


def test_an_old_history_is_shown_as_it_was_and_says_so(report, tmp_path):
    fill_history(tmp_path / "s", [Span(T - 9 * DAY, T, FREE), Span(T, T + HOUR, OFF)])
    page = report(tmp_path / "s")
    assert "since Wed 15 Nov 2023, 00:00" in page.inner_text(".notice")
    assert page.inner_text("h1") == "Excellent for jobs, at any hour"


def test_a_stopped_sampler_is_pointed_out_and_no_forecast_is_given(report, tmp_path):
    now = int(time.time())
    fill_history(tmp_path / "s", [Span(now - 9 * DAY, now - DAY, FREE)])
    page = report(tmp_path / "s")
    assert "stale" in page.inner_text(".notice")
    assert "There is no forecast" in page.inner_text("#forecast")


def test_the_replay_page_shows_the_results_figures(visit):
    def presence(spans):
        states = ((s, FREE if s.levels.free else OWNER if s.levels.owner else OFF) for s in spans)
        return [span._replace(levels=state) for span, state in states]

    machines = {f"pc{n}": presence(office_desktop(5, T, seed=n, step=900)) for n in range(3)}
    result, _ = replay(machines, ZoneInfo("UTC"))
    page = visit(replay_page(result))
    for length in result["lengths"][:2]:
        page.click(f"#evictions label:text-is('{length['hours']} h')")
        shown = page.locator("#evictions .bar b:visible").all_inner_texts()
        assert shown == [f"{policy['percent']:.1f}%" for policy in length["evictions"].values()]


def pool(name, count):
    blank = SlotAd("", *[None] * (len(SlotAd._fields) - 1))
    known = blank._replace(status="ok", cpus=8, idle_cpus=4, idle_memory_mib=8192, heard=T - 30)
    ads = [known._replace(machine=f"pc{n}", chance=(n + 1) / (count + 1)) for n in range(count)]
    machines = rank_machines([*ads, blank._replace(machine=HOSTILE, status=HOSTILE)], T)
    return {"name": name, "error": None, "summary": summarise(machines), "machines": machines}


SILENT = {"name": "down", "error": HOSTILE, "summary": None, "machines": []}
EMPTY = {"name": "empty", "error": None, "summary": summarise([]), "machines": []}


@pytest.mark.parametrize(
    ("pools", "headline", "rows"),
    [
        ([pool("lab", 9)], "About 18 cores should stay free for 4 hours", 10),
        ([pool("big", 999)], "About 1,998 cores should stay free for 4 hours", 500),
        ([pool(HOSTILE, 3), pool("b", 1), EMPTY, SILENT], f"Best for 4 hours: {HOSTILE}", 9),
        ([pool("plain", 0)], "0 cores idle, with no forecast", 1),
        ([EMPTY], "There are no machines", 0),
        ([SILENT], "No pool answered", 0),
    ],
    ids=["one", "large", "several", "no forecast", "empty", "silent"],
)
def test_the_pool_page_opens_with_its_answer(visit, pools, headline, rows):
    page = visit(pool_page({"time": T, "hours": 4.0, "pools": pools}))
    assert page.inner_text("h1") == headline
    assert page.locator("tbody tr").count() == rows
    assert page.locator(".notice").count() == pools.count(SILENT)
