import os
import re
import shutil
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect, sync_playwright

from ownerfactor.base.levels import DAY, DOZING, FREE, HOUR, OFF, OWNER, QUARTER, Span
from ownerfactor.condor.classad import plain
from ownerfactor.desktop.ad.assess import assess, findings
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.pool.machines.ads import SlotAd
from ownerfactor.pool.machines.command import pool_page
from ownerfactor.pool.machines.compare import rank_machines, summarise
from ownerfactor.pool.machines.results import Comparison, Pool
from ownerfactor.pool.replay.run import replay
from ownerfactor.pool.replay.tables import replay_page
from tests.synthetic import office_desktop, presence_only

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

A4_WIDTH, A4_HEIGHT = 703, 1016  # in pixels, within the margins of print.css
# What is cut off at the side, by the window or by a box that scrolls.
CLIPPED = """[...document.querySelectorAll("html, .scroll, .listing tr > *")]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.innerText.slice(0, 40))"""
# Charts that a new sheet could cut in two, and figures that paper would not show.
UNPRINTABLE = f"""[...document.querySelectorAll("figure, .chances, .heat, .calibration, td")]
    .filter(part => {{
        let box = part;
        while (box && getComputedStyle(box).breakInside !== "avoid") box = box.parentElement;
        return !box || box.offsetHeight > {A4_HEIGHT} || !part.checkVisibility();
    }}).map(part => part.outerHTML.slice(0, 60))"""
# Text with a contrast under 4.5:1 against the nearest background behind it.
FAINT = """[...document.querySelectorAll("body *")]
    .filter(box => box.checkVisibility()
        && [...box.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim()))
    .filter(box => {
        const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(byte => byte / 255)
            .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
            .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0.05);
        let behind = box;
        while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") {
            behind = behind.parentElement;
        }
        const ratio = light(getComputedStyle(box).color)
            / light(getComputedStyle(behind).backgroundColor);
        return Math.max(ratio, 1 / ratio) < 4.5;
    }).map(box => box.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page, and check what must hold for all of them, in each tab, width and on paper."""
    page = browser.new_page()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))

    def visit(html):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        for width in (1200, 320):
            page.set_viewport_size({"width": width, "height": 800})
            for tab in [None, *page.locator(".tabs > label").all()]:
                if tab:
                    tab.dispatch_event("click")
                assert page.evaluate(CLIPPED) == []
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("getComputedStyle(document.body).colorScheme") == scheme
            assert page.evaluate(FAINT) == []
        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_WIDTH, "height": A4_HEIGHT})
        assert page.evaluate(CLIPPED) + page.evaluate(UNPRINTABLE) == []
        page.emulate_media(media="screen")
        page.set_viewport_size({"width": 1200, "height": 800})
        page.reload()
        assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}
        assert complaints == []
        assert page.locator("script").count() == page.locator("script:last-child").count() <= 1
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
    merge_history(tmp_path / "s", [*office_desktop(8, T - HOUR), Span(T - HOUR, T, FREE)])
    page = report(tmp_path / "s", "--at", T, "--title", HOSTILE)
    ad = plain(findings(tmp_path / "s", at=T))

    assert page.title() == f"{HOSTILE} · ownerfactor"
    assert page.inner_text("h1").endswith("for jobs, best outside working hours")
    assert page.locator(".heat tbody td[title]").count() == 7 * 24
    assert page.locator(".chances b").nth(2).inner_text() == f"{ad['OwnerFreeChance8h']:.0%}"
    assert "Brier score" in page.inner_text("#track-record")
    assert f"OwnerFactor = {plain(assess(tmp_path / 's', T))['OwnerFactor']}" in page.inner_text(
        "#ad"
    )
    for tab, name in (("Day", "1d"), ("Week", "7d"), ("Month", "30d"), ("Year", "365d")):
        page.click(f"label:text('{tab}')")
        assert page.locator("figure img:visible").count() == 4
        assert f"OwnerFactor{name} = {ad['OwnerFactor' + name]}" in page.inner_text("#history")


def test_an_hour_of_data_claims_little(report, tmp_path):
    now = int(time.time())
    merge_history(tmp_path / "s", [Span(now - HOUR, now, OWNER)])
    page = report(tmp_path / "s")
    assert page.inner_text("h1") == "Too early to tell"
    assert page.locator(".heat .unseen").count() >= 7 * 24 - 2
    assert "The owner is present" in page.inner_text("#forecast")
    assert "No forecast can be judged" in page.inner_text("#track-record")
    assert "sudo ownerfactor setup execute" in page.inner_text("#next-step")


def test_the_week_keeps_its_numbers_on_a_phone_and_its_colours_when_they_are_forced(report, office):
    page = report(office)
    cells = page.locator(".heat tbody td")
    colours = "cells => cells.map(cell => getComputedStyle(cell).backgroundColor)"
    usual = cells.evaluate_all(colours)
    page.set_viewport_size({"width": 320, "height": 800})
    page.emulate_media(forced_colors="active")
    assert all(re.fullmatch(r"[<>]?\d+", text) for text in cells.all_inner_texts())
    assert cells.evaluate_all("cells => cells.every(cell => cell.scrollWidth <= cell.clientWidth)")
    assert cells.evaluate_all(colours) == usual and len(set(usual)) > 2


def test_a_young_machine_says_how_little_it_has_seen(report, tmp_path):
    now = int(time.time())
    measured = FREE._replace(load_seen=1, owner_load=1.95, cores=8)
    merge_history(tmp_path / "s", [Span(now - HOUR, now - 60, FREE), Span(now - 60, now, measured)])
    tiles = report(tmp_path / "s").locator(".tiles > div").all_inner_texts()
    assert ["still learning" in tile for tile in tiles] == [True, True, True, False]
    assert "if started now" in tiles[1]
    assert "from 1 minute measured" in tiles[2]
    assert "1 hour" in tiles[3]


def test_the_owners_zone_decides_what_working_hours_are(report, local_zone, tmp_path):
    california = ZoneInfo("America/Los_Angeles")
    hours = {t: datetime.fromtimestamp(t, california) for t in range(T - 9 * DAY, T, HOUR)}
    at_work = {t for t, local in hours.items() if local.weekday() < 5 and 8 <= local.hour < 18}
    merge_history(
        tmp_path / "s", [Span(t, t + HOUR, OWNER if t in at_work else FREE) for t in hours]
    )
    assert "give --timezone" in report(tmp_path / "s").inner_text("#week")
    page = report(tmp_path / "s", "--timezone", california, "--at", "2023-11-14T09:00")
    assert page.inner_text("h1").endswith("best outside working hours")
    assert "Tue 14 Nov 2023, 09:00 PST" in page.inner_text(".byline")


def test_a_history_that_ends_in_off_time_says_that_it_is_off(report, tmp_path):
    now = int(time.time()) // QUARTER * QUARTER
    merge_history(tmp_path / "s", [Span(now - DAY, now - HOUR, FREE), Span(now - HOUR, now, OFF)])
    page = report(tmp_path / "s", "--at", now)
    assert time.strftime("off since %a %d %b %Y, %H:%M", time.gmtime(now - HOUR)) in (
        page.inner_text(".notice")
    )
    assert "The machine is off" in page.inner_text("#forecast")
    assert "unknown" not in page.inner_text("#forecast")


def test_a_cell_has_the_colour_of_the_figure_that_it_shows(report, tmp_path):
    spans = [Span(T, T + 375, OWNER), Span(T + 375, T + HOUR, FREE)]  # 89.6% free
    spans += [Span(T + HOUR, T + HOUR + 735, OWNER), Span(T + HOUR + 735, T + 2 * HOUR, FREE)]
    merge_history(tmp_path / "s", spans)
    cells = report(tmp_path / "s").locator(".heat td[class^=level]").all()
    assert [(cell.get_attribute("class"), cell.inner_text()) for cell in cells] == [
        ("level0", "90"),
        ("level1", "80"),
    ]


def test_htcondors_own_hibernation_does_not_count_against_a_machine(report, tmp_path):
    merge_history(
        tmp_path / "s", [Span(T - 8 * DAY, T - 4 * DAY, DOZING), Span(T - 4 * DAY, T, FREE)]
    )
    page = report(tmp_path / "s")
    assert page.inner_text("h1") == "Excellent for jobs, at any hour"
    assert "50% of the time in which HTCondor had put it to sleep" in page.inner_text(".lead")


def test_with_no_data_the_page_says_how_to_start(report, tmp_path):
    page = report(tmp_path)
    assert page.inner_text("h1") == "No history yet"
    assert "ownerfactor setup execute" in page.inner_text("#start")


def test_an_old_history_is_shown_as_it_was_and_says_so(report, tmp_path):
    merge_history(tmp_path / "s", [Span(T - 9 * DAY, T, FREE), Span(T, T + HOUR, OFF)])
    page = report(tmp_path / "s")
    assert "since Wed 15 Nov 2023, 00:00" in page.inner_text(".notice")
    assert page.inner_text("h1") == "Excellent for jobs, at any hour"


def test_a_stopped_sampler_is_pointed_out_and_no_forecast_is_given(report, tmp_path):
    now = int(time.time())
    merge_history(tmp_path / "s", [Span(now - 9 * DAY, now - DAY, FREE)])
    page = report(tmp_path / "s")
    assert "stale" in page.inner_text(".notice")
    assert "There is no forecast" in page.inner_text("#forecast")


@pytest.fixture(scope="module")
def replayed():
    machines = {f"pc{n}": presence_only(office_desktop(8, T, seed=n, step=900)) for n in range(6)}
    return replay(machines, ZoneInfo("UTC"))[0]


def test_the_replay_page_opens_with_turnaround_against_stock_and_what_to_run(visit, replayed):
    page = visit(replay_page(replayed))
    ours, stock = (
        replayed.run("medium", name).turnaround_hours for name in ("recommended", "stock")
    )
    headline = f"Turnaround would be {1 - ours / stock:.0%} shorter than on stock HTCondor"
    assert page.inner_text("h1").startswith(headline)
    assert page.inner_text(".tiles b") == f"{ours:.1f}"
    assert f"{replayed.queue_decisions:,} decisions, with made-up jobs" in page.inner_text(".lead")
    commands = page.locator("#commands code").all()
    assert [command.inner_text().split()[3] for command in commands] == [
        "execute",
        "manager",
        "submit",
    ]
    assert commands[-1].bounding_box()["y"] < 800
    assert "Medium load: the jobs would fill 50% of" in page.inner_text("#loads")


def test_the_replay_page_tells_gains_from_eviction_rates(visit, replayed):
    page = visit(replay_page(replayed))
    for length in replayed.lengths[:2]:
        page.click(f"#evictions label:text-is('{length.hours}-hour jobs')")
        shown = page.locator("#evictions .bar b:visible").all_inner_texts()
        assert shown == [f"{policy.percent:.1f}%" for policy in length.evictions.values()]
    ours, base = length.evictions["forecast"], length.evictions["random"]
    gain = 1 - ours.crowded_percent / base.crowded_percent
    assert f"When crowded, it has {gain:.0%} fewer" in page.inner_text(".finding:visible")


def test_a_few_decisions_are_too_little_to_tell(visit, replayed):
    lengths = [length._replace(decisions=13) for length in replayed.lengths]
    page = visit(replay_page(replayed._replace(queue_decisions=13, lengths=lengths)))
    assert page.inner_text("h1") == "Too little to tell"
    assert "13 decisions" in page.inner_text(".lead")
    assert not re.search("% (fewer|less|more)|sudo", page.text_content("main"))


BLANK = SlotAd("", *[None] * (len(SlotAd._fields) - 1))
SOUND = BLANK._replace(status="ok", cpus=8, idle_cpus=4, idle_memory_mib=8192, owner_factor=0.83)
SOUND = SOUND._replace(owner_present=0, load=12.5, heard=T - 30, sample_lag=20, update_interval=300)


def pool_of(name, ads):
    machines = rank_machines(ads, T)
    return Pool(name, None, summarise(machines), machines)


def pool(name, count):
    ads = [SOUND._replace(machine=f"pc{n}", chance=(n + 1) / (count + 1)) for n in range(count)]
    return pool_of(name, [*ads, BLANK._replace(machine=HOSTILE, status=HOSTILE)])


def campus():
    """300 machines, among which those with something to say are scattered."""
    odd = {n: {"status": "stale", "chance": None, "sample_lag": 3 * DAY} for n in range(7, 300, 25)}
    odd |= {40: {"heard": T - DAY}, 41: {"status": "error", "owner_visible": 0, "chance": None}}
    odd |= {42: {"status": None, "owner_factor": None, "chance": None}}
    odd |= {50: {"kept_free": 1, "idle_cpus": 0}, 51: {"hibernating": 1, "heard": T - DAY}}
    ads = [
        SOUND._replace(machine=f"desk{n}.physics.example.org", chance=n * 37 % 100 / 100)._replace(
            **odd.get(n, {})
        )
        for n in range(300)
    ]
    return pool_page(Comparison(T, 4.0, [pool_of("cm.example.org", ads)]))


SILENT = Pool("down", HOSTILE, None, [])
EMPTY = pool_of("empty", [])


@pytest.mark.parametrize(
    ("pools", "headline", "rows"),
    [
        ([pool("lab", 9)], "About 18 cores should stay free for 4 hours", 10),
        ([pool("big", 999)], "About 1,998 cores should stay free for 4 hours", 1000),
        ([pool(HOSTILE, 3), pool("b", 1), EMPTY, SILENT], f"Best for 4 hours: {HOSTILE}", 9),
        ([pool("plain", 0)], "0 cores idle, with no forecast", 1),
        ([EMPTY], "There are no machines", 0),
        ([SILENT], "No pool answered", 0),
    ],
    ids=["one", "large", "several", "no forecast", "empty", "silent"],
)
def test_the_pool_page_opens_with_its_answer(visit, pools, headline, rows):
    page = visit(pool_page(Comparison(T, 4.0, pools)))
    assert page.inner_text("h1") == headline
    assert page.locator("tbody tr").count() == rows
    assert page.locator(".notice").count() == pools.count(SILENT)
    assert "swap" not in page.inner_text("body")


def test_machines_that_need_attention_come_first_and_an_owners_choice_is_no_fault(visit):
    page = visit(campus())
    assert "15 machines need attention" in page.inner_text(".lead")
    causes = page.locator("#attention h3").all_inner_texts()
    assert causes == ["1 late", "12 stopped", "1 blind", "1 not installed"]
    assert page.locator("#attention h3").nth(1).bounding_box()["y"] < 800
    assert page.inner_text("#attention li") == "desk40.physics.example.org for 24 h"
    assert page.locator("#resting h3").all_inner_texts() == ["1 kept free", "1 hibernating"]
    assert page.inner_text("tr:has-text('desk40.') td") == "late"


def test_machines_can_be_sorted_and_filtered_under_headings_that_stay_in_view(visit):
    page = visit(campus())

    def shown(column):
        cells = page.locator(f".machines tbody tr:not([hidden]) > :nth-child({column})")
        return cells.all_inner_texts()

    page.click("button:text-is('Machine')")
    assert [int(re.search(r"\d+", name)[0]) for name in shown(1)] == list(range(300))
    page.click("button:text-is('Status')")
    assert shown(2)[:3] == ["late", "stopped", "stopped"]
    for first in ("99%", "0%"):
        page.click("button:text-is('Chance')")
        assert (shown(3)[0], shown(3)[-1]) == (first, "\N{EN DASH}")
    for width in (1200, 390):
        page.set_viewport_size({"width": width, "height": 800})
        page.locator(".machines tbody tr").nth(150).scroll_into_view_if_needed()
        assert page.locator(".machines thead").bounding_box()["y"] == pytest.approx(0, abs=1)
    page.fill("input", "Stopped desk1")
    assert shown(2) == ["stopped"] * 4
    assert page.inner_text("output") == "Filtered by “Stopped desk1”: 4 of 300 machines"


@pytest.mark.parametrize("width", [1200, 320])
def test_the_search_and_what_it_finds_are_on_the_first_screen_and_on_paper(visit, width):
    page = visit(campus())
    page.set_viewport_size({"width": width, "height": 800})
    assert page.locator("input").bounding_box()["y"] < 700
    page.fill("input", '"slot1_2@desk40.physics.example.org"')
    (row,) = page.locator(".machines tbody tr:not([hidden])").all()
    assert row.inner_text().startswith("desk40.")
    assert row.bounding_box()["y"] - page.locator("input").bounding_box()["y"] < 400
    page.emulate_media(media="print")
    assert page.locator("output").is_visible() and "1 of 300" in page.inner_text("output")


def test_after_back_the_rows_agree_with_the_word_in_the_box(visit):
    page = visit(campus())
    page.fill("input", "stopped")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("input")).to_have_value("stopped")
    expect(page.locator(".machines tbody tr:not([hidden])")).to_have_count(12)


def test_the_search_finds_machines_past_the_first_2000(browser):
    page = browser.new_page()
    page.set_content(pool_page(Comparison(T, 4.0, [pool("big", 2100)])))
    names = page.locator(".machines tbody tr:not([hidden]) th")
    assert names.count() == 2000 and "pc0" not in names.all_text_contents()
    page.fill("input", "pc0")
    assert names.all_text_contents() == ["pc0"]
    page.close()
