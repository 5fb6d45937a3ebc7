"""`ownerfactor pool` on real collectors: with real startds, and with synthetic ads."""

import json
import re
import time

import pytest

from ownerfactor.base.levels import DAY, FREE, HOUR, OWNER, UNKNOWN, Span
from ownerfactor.condor.classad import plain, render
from ownerfactor.desktop.ad.assess import assess
from ownerfactor.desktop.ad.live import live_values
from ownerfactor.desktop.history.store import merge_history
from ownerfactor.desktop.policies import lending
from tests.desktop.views.test_pages_in_a_browser import browser, visit  # noqa: F401
from tests.sandbox import Pool, Sandbox, wait_for
from tests.sandbox.layers import CHECKOUT
from tests.synthetic import office_desktop

MAIN, SECOND, HUNG, CLOSED = (f"127.0.0.1:{port}" for port in (9618, 9700, 9701, 9702))
LISTEN = """
import socket, time
server = socket.create_server(("127.0.0.1", 9701))
time.sleep(3600)
"""
ODD_NAME = "a\tb \x1b[31m[bold]<i>é|%s"


def cron_ad(state_dir, at, state=FREE):
    """What the cron advertises at that time, for a synthetic office desktop."""
    merge_history(state_dir, [*office_desktop(2, at - HOUR), Span(at - HOUR, at, state)])
    return assess(state_dir, at)


def ad(machine, *lines, slot=1):
    """A synthetic slot with 4 idle cores. Later lines win."""
    usual = {"MyType": "Machine", "MyAddress": "<127.0.0.1:9702>", "State": "Unclaimed"}
    usual |= {"SlotID": slot, "Cpus": 4, "TotalSlotCpus": 4, "Memory": 1024}
    names = f'Machine = "{machine}"\nName = "slot{slot}@{machine}"\n'
    return render(usual) + names + "".join(f"{line.strip()}\n" for line in lines)


@pytest.fixture(scope="module")
def free_desktop(tmp_path_factory):
    return cron_ad(tmp_path_factory.mktemp("free"), int(time.time()))


@pytest.fixture(scope="module")
def ads(free_desktop, tmp_path_factory):
    now = int(time.time())
    splendid = 'OwnerFactor = 0.99\nOwnerFactorStatus = "ok"\nOwnerFreeChance = 0.99'
    return [
        ad("forecast", render(free_desktop)),
        ad("late", splendid, "OwnerUpdateInterval = 1\nOwnerPresent = false"),
        ad("hibernating", splendid, "OwnerUpdateInterval = 1\nOffline = true"),
        ad(
            "timed",
            f"MyCurrentTime = {now - 5000}\nOwnerSampleTime = {now - 5040}",
            "OwnerUpdateInterval = 300",
            'OpSys = "LINUX"\nDetectedMemory = 1000\nTotalVirtualMemory = 1536000',
        ),
        ad("expired", render(cron_ad(tmp_path_factory.mktemp("old"), now - DAY))),
        ad(
            "present",
            render(cron_ad(tmp_path_factory.mktemp("used"), now, OWNER)),
            f"OwnerPresent = ifThenElse(time() < {now + 3600}, true, undefined)",
        ),
        ad(
            "private",
            "OwnerFactor = 0.5\nOwnerFactorPrivate = true\nOwnerFreeChance = 0.6",
            'OwnerFactorVersion = "9.9"',
        ),
        ad("stopped", 'OwnerFactor = 0.7\nOwnerFactorStatus = "stale"'),
        ad(
            "blind",
            'OwnerFactor = 0.7\nOwnerFactorStatus = "error"',
            render(live_values(UNKNOWN, {}, now + 3600, visible=False)),
        ),
        ad("kept-free", "OwnerKeepFree = true\nStart = MY.OwnerKeepFree =!= true"),
        ad("dedicated", "OwnerFreeChance = 1"),
        ad("garbled", 'OwnerFreeChance = "high"\nTotalLoadAvg = real("NaN")\nOwnerFactor = 1 / 0'),
        ad("owned", 'State = "Owner"'),
        ad("asleep", "Offline = true"),
        ad("refusing", "Start = Welcome\nWelcome = false"),
        ad("choosy", 'Start = TARGET.Owner == "alice"'),
        ad("no-memory", "Memory = 0"),
        ad("by-day", "PartitionableSlot = true\nCpus = 3\nOwnerLentCpus = 2"),
        *(ad("by-day-static", "OwnerLentCpus = 4", slot=slot) for slot in (1, 2)),
        ad("backfilled"),
        ad("backfilled", "BackfillSlot = true", slot=2),
        ad(ODD_NAME, 'OwnerFactorStatus = formatTime(0, "a%nb")'),
    ]


@pytest.fixture(scope="module")
def pool(ads):
    """Two startds on one host, a second collector with synthetic ads, and a port that hangs."""
    with Sandbox() as box:
        pool = Pool(box)
        static = {
            "NUM_SLOTS_TYPE_1": 2,
            "SLOT_TYPE_1": "cpus=1",
            "SLOT_TYPE_1_PARTITIONABLE": False,
        }
        pool.add_startds(
            a={"NUM_CPUS": 6, "MEMORY": 3000}, b={"NUM_CPUS": 2, "MEMORY": 1000, **static}
        )
        pool.configure("OwnerFreeChance = 0.5\nSTARTD_ATTRS = OwnerFreeChance")
        own = {"USE_SHARED_PORT": False, "COLLECTOR_HOST": SECOND, "COLLECTOR_ADDRESS_FILE": ""}
        environment = {f"_CONDOR_{knob}": value for knob, value in own.items()}
        box.spawn("condor_collector", "-f", "-t", "-p", "9700", env=environment)
        box.spawn("python3", "-c", LISTEN)
        pool.start()

        box.write("/root/ads", "\n".join(ads))
        send = "condor_advertise", "-pool", SECOND, "-tcp", "-multiple", "UPDATE_STARTD_AD"
        wait_for(lambda: not box.attempt(*send, "/root/ads").returncode, "the second collector")
        wait_for(lambda: len(pool.ads("Cpus", options=["-pool", SECOND])) == len(ads), "the ads")
        yield pool


def ask(pool, *words):
    return json.loads(pool.box.run("ownerfactor", "pool", "--json", *words, user="alice"))


def synthetic_machines(pool, *words):
    (second,) = ask(pool, SECOND, *words)["pools"]
    return {machine["name"]: machine for machine in second["machines"]}


@pytest.fixture(scope="module")
def machines(pool):
    return synthetic_machines(pool)


def test_a_host_counts_once_whatever_its_startds_and_slots(pool):
    def summary_with(idle_cpus):
        (own,) = ask(pool)["pools"]
        return own["summary"]["idle_cpus"] == idle_cpus and own["summary"]

    idle = wait_for(lambda: summary_with(8), "every slot to be unclaimed")
    assert (idle["machines"], idle["cpus"], idle["free_memory_mib"]) == (1, 8, 4000)
    pool.submit("request_cpus = 2", count=2)
    pool.submit('requirements = SlotType == "Static"')
    busy = wait_for(lambda: summary_with(3), "the jobs to claim 5 cores")
    assert (busy["machines"], busy["cpus"], busy["expected_cpus"]) == (1, 8, 1.5)
    meminfo = dict(re.findall(r"(\w+): +(\d+)", pool.box.read("/proc/meminfo")))
    assert 0 <= busy["free_swap_mib"] <= int(meminfo["SwapTotal"]) / 1024 + 1


@pytest.mark.parametrize("hours", ["1", "8", "24"])
def test_the_chance_is_the_ads_own_for_that_job_length(pool, free_desktop, hours):
    machine = synthetic_machines(pool, "--hours", hours)["forecast"]
    advertised = pytest.approx(plain(free_desktop)[f"OwnerFreeChance{hours}h"], abs=0.02)
    assert [machine["chance"], machine["expected_cpus"] / 4] == [advertised] * 2


def test_an_expired_or_garbled_forecast_is_unknown_and_a_present_owner_is_zero(machines):
    chances = {"dedicated": 1, "present": 0, "expired": None, "garbled": None}
    assert {name: machines[name]["chance"] for name in chances} == chances
    assert machines["present"]["owner_present"] is True
    assert (machines["garbled"]["load"], machines["garbled"]["owner_factor"]) == (None, None)


def test_the_table_names_the_machines_that_need_attention(pool):
    lines = pool.box.run("ownerfactor", "pool", SECOND, user="alice").splitlines()
    notes = {line.partition(" (")[0] for line in lines}
    assert {"Stopped: stopped", "Blind: blind", "Kept free: kept-free"} <= notes
    assert any(note.startswith("Not installed: ") and "asleep" in note for note in notes)
    assert any(line.startswith("Kept free") and "no fault" in line for line in lines)


def test_private_machines_and_owners_choices_are_no_fault(machines):
    fields = "trouble", "owner_choice", "private", "owner_factor", "chance", "version"
    found = {name: tuple(map(machine.get, fields)) for name, machine in machines.items()}
    assert found["private"] == (None, None, True, None, 0.6, "9.9")
    kept_free = machines["kept-free"]
    assert (kept_free["owner_choice"], kept_free["idle_cpus"]) == ("kept free", 0)


def test_the_metrics_count_each_pool_that_answers(pool, machines):
    pool.box.run("ownerfactor", "pool", SECOND, CLOSED, "--prometheus", "/tmp/p", user="alice")
    assert {
        f'ownerfactor_pool_up{{pool="{CLOSED}"}} 0.0',
        f'ownerfactor_pool_machines{{pool="{SECOND}"}} {len(machines)}.0',
        f'ownerfactor_pool_version_machines{{pool="{SECOND}",version="9.9"}} 1.0',
    } <= set(pool.box.read("/tmp/p").splitlines())


def test_only_cores_that_could_take_a_job_are_idle(machines):
    idle = dict.fromkeys(["owned", "asleep", "refusing", "no-memory"], 0)
    idle |= {"choosy": 4, "by-day": 1, "by-day-static": 4, "backfilled": 4}
    assert {name: machines[name]["idle_cpus"] for name in idle} == idle


def test_age_and_due_time_hold_for_a_machine_whose_clock_is_wrong(machines):
    timed = machines["timed"]
    assert abs(timed["update_time"] - time.time()) < 1000
    assert timed["update_time"] - timed["sample_time"] == 40
    assert timed["next_update_time"] - timed["update_time"] == 300
    assert machines["forecast"]["next_update_time"] is None


def test_free_swap_leaves_out_the_ram_that_the_startd_adds(machines):
    assert machines["timed"]["free_swap_mib"] == 500


def test_text_from_an_ad_stays_text(pool, machines):
    assert (machines[ODD_NAME]["status"], machines[ODD_NAME]["cpus"]) == ("a\nb", 4)
    table = pool.box.run("ownerfactor", "pool", SECOND, "--html", "/tmp/pool.html", user="alice")
    assert all(map(str.isprintable, table.split("\n")))
    assert "\n" + r"a\tb \x1b[31m[bold]<i>é|%s " in table
    assert "[bold]&lt;i&gt;" in pool.box.read("/tmp/pool.html")


def test_pools_that_do_not_answer_are_reported_and_the_rest_compared(pool):
    done = pool.box.attempt("ownerfactor", "pool", HUNG, CLOSED, MAIN, SECOND, "--timeout", "5")
    assert done.returncode == 0
    best, other = (line.split() for line in done.stdout.splitlines()[1:3])
    assert (best[0], other[0]) == (SECOND, MAIN)
    hung, closed = done.stderr.splitlines()
    assert hung == f"ownerfactor: {HUNG}: condor_status did not answer in 5 s"
    assert CLOSED in closed and "Failed to connect" in closed


def test_it_fails_if_no_pool_answers(pool):
    done = pool.box.attempt("ownerfactor", "pool", CLOSED, "--json")
    (closed,) = json.loads(done.stdout)["pools"]
    assert (done.returncode, closed["summary"], closed["machines"]) == (1, None, [])


def test_the_manual_describes_every_json_field(pool):
    result = ask(pool, SECOND)
    (second,) = result["pools"]
    manual = (CHECKOUT / "docs/which-pool.md").read_text()
    fields = {*result, *second, *second["summary"], *second["machines"][0]}
    assert {field for field in fields if f"`{field}`" not in manual} == set()


def test_lent_cores_are_idle_only_where_the_policy_lets_a_job_in():
    with Sandbox() as box:
        pool = Pool(box)
        pool.configure("NUM_CPUS = 8\nMEMORY = 2000\nNUM_SLOTS_TYPE_1 = 2\nSLOT_TYPE_1 = 1/2")
        pool.configure(f"SLOT_TYPE_1_PARTITIONABLE = true\nOwnerLentCpus = 5\n{lending.CAP}")
        pool.start()

        def idle_cpus():
            return ask(pool)["pools"][0]["summary"]["idle_cpus"]

        wait_for(lambda: [ad["State"] for ad in pool.ads("State")] == ["Unclaimed"] * 2, "slots")
        assert idle_cpus() == 5
        pool.submit(count=8)
        wait_for(lambda: len(pool.ads("Name")) == 2 + 5 and not idle_cpus(), "5 jobs to start")


def test_late_and_hibernating_machines_come_last_and_count_for_nothing(pool, visit):  # noqa: F811
    """It is the last here, since a machine is late only after a minute."""
    wait_for(lambda: synthetic_machines(pool)["late"]["trouble"], "it to be late", timeout=120)
    (second,) = ask(pool, SECOND, "--html", "/tmp/late.html")["pools"]
    *awake, _, hibernating, late = second["machines"]
    assert (hibernating["name"], hibernating["trouble"], late["name"]) == (
        "hibernating",
        None,
        "late",
    )
    expected = sum(machine["expected_cpus"] or 0 for machine in awake)
    idle = sum(machine["idle_cpus"] for machine in awake)
    assert second["summary"]["expected_cpus"] == pytest.approx(expected, abs=0.01)

    page = visit(pool.box.read("/tmp/late.html"))
    cores = round(second["summary"]["expected_cpus"])
    assert page.inner_text("h1") == f"About {cores} cores should stay free for 4 hours"
    assert f"has {idle} of its" in page.inner_text(".lead")
    assert "3 late or hibernating machines do not count" in page.inner_text(".lead")
    assert {"1 late", "1 stopped", "2 hibernating"} <= set(page.locator("h3").all_inner_texts())
    rows = page.locator(".machines tbody tr:not([hidden])")
    assert [row.split()[:3] for row in rows.all_inner_texts()[-2:]] == [
        [name, name, "\N{EN DASH}"] for name in ("hibernating", "late")
    ]
    page.fill("input", "slot1@stopped")
    assert [row.split()[:2] for row in rows.all_inner_texts()] == [["stopped", "stopped"]]
