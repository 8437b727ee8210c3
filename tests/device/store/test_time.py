"""The trust put in the clock, and the retention that puts none in it."""

from dataclasses import replace

import pytest

from device.admin.retention import Retention
from device.directory.decision import Decision, Rules, barred
from device.store.audit import AuditLog
from device.store.timekeeping import Timekeeper

HOUR_S = 3600
DAY_S = 24 * HOUR_S


def refusals(people):
    now = Timekeeper(people.store).local_now(None)
    return [barred(member, Rules(now)) for member in people.everyone()]


@pytest.mark.parametrize("step_s", [-HOUR_S, HOUR_S, 4000 * DAY_S])
def test_stepped_clock_refuses_only_the_scheduled_until_it_is_set_back(people, clock, step_s):
    people.edit("ada", starts="2000-01-01")
    clock.step(step_s)
    AuditLog(people.store).admin("reload", "warden")
    clock.run(DAY_S)
    assert refusals(people) == ["clock_untrusted", None]
    clock.step(-step_s)
    assert refusals(people) == [None, None]


@pytest.mark.parametrize(("off_s", "trusted"), [(-HOUR_S, False), (0, True), (99 * DAY_S, True), (365 * DAY_S, False)])
def test_clock_after_a_restart(store, clock, off_s, trusted):
    clock.reboot(off_s)
    assert (Timekeeper(store).doubt() is None) == trusted


def test_restart_does_not_clear_a_jump_that_was_seen(store, clock):
    clock.step(DAY_S)
    Retention(store).tick(0, None)
    clock.reboot(60)
    assert "jumped" in Timekeeper(store).doubt()


def test_time_server_restores_trust_for_good_even_between_two_rounds(store, clock):
    retention = Retention(store)
    retention.tick(0, None)
    clock.step(-DAY_S)
    clock.now = replace(clock.now, vouched=True)
    retention.tick(2, None)
    clock.now = replace(clock.now, vouched=False)
    assert Timekeeper(store).doubt() is None


def run_for(store, days, retention_days=1096):
    """The gate's rounds over so many days, with all but the last left out."""
    with store.writing():
        Timekeeper(store).run_on(days * DAY_S)
    return Retention(store).tick(0, retention_days)


def test_unseen_are_warned_of_then_erased_and_the_seen_are_kept(store, people):
    assert run_for(store, 1065) == 0
    assert (run_for(store, 1), people.warned()) == (2, 2)
    AuditLog(store).record(Decision(accepted=True, reason="match", mode="verify", subject=people.get("ben")))
    AuditLog(store).record(Decision(reason="no_match", mode="verify", subject=people.get("ada")))
    AuditLog(store).admin("open", "warden", note="for ada")
    run_for(store, 29)
    assert people.count() == 2
    run_for(store, 1)
    assert [member.person for member in people.everyone()] == ["ben"]
    assert people.was_erased("ada")
    assert [each.note for each in AuditLog(store).entries() if each.event == "open"] == ["(erased)"]


def test_shortened_retention_still_gives_the_whole_warning_and_a_lengthened_one_ends_it(store, people):
    run_for(store, 500)
    assert run_for(store, 0, retention_days=60) == 2
    run_for(store, 29, retention_days=60)
    run_for(store, 5000, retention_days=None)
    assert (people.count(), people.warned()) == (2, 0)
    assert run_for(store, 0) == people.count() == 2


def test_no_jump_of_any_clock_ages_anyone(store, people, clock):
    retention = Retention(store)
    for number, years in enumerate([0, 10, -20, 30, 40]):
        clock.reboot(years * 365 * DAY_S) if number % 2 else clock.step(years * 365 * DAY_S)
        retention.tick(years * 365 * DAY_S, 60)
    assert (people.count(), people.warned()) == (2, 0)
    assert Timekeeper(store).running_s() <= HOUR_S


def test_running_time_adds_up_over_restarts(store):
    for _ in range(2):
        retention = Retention(store)
        for now_s in range(0, HOUR_S + 1, 2):
            retention.tick(5000 + now_s, 1096)
    assert Timekeeper(store).running_s() == 2 * HOUR_S


def test_altered_index_erases_nobody(store, people):
    store.db.execute("UPDATE people SET seen_s = -1e9, warned_s = CASE key WHEN 1 THEN 0 END")
    assert run_for(store, 40) == 0
    assert people.count() == 2
