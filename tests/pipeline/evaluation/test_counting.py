"""The figures of a trial small enough to count by hand."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.evaluation import decisions, worst_cases
from pipeline.evaluation.groups import by_group
from pipeline.evaluation.roster import Roster, Visitor
from pipeline.evaluation.score_file import as_text, write_scores
from pipeline.evaluation.separation import separation
from pipeline.evaluation.small_sites import groups_of
from pipeline.evaluation.trial import Trial

# In turn: ada gets in; ada gets in as bo; bo shows no face; bo gets in; the stranger cy gets in as ada.
SUBJECTS = ["ada", "ada", "bo", "bo", "cy"]
SCORES = np.array([[9, 0], [2, 6], [-np.inf, -np.inf], [1, 8], [7, -1.5]], np.float32)
TRIAL = Trial(
    people=["ada", "bo"],
    subjects=np.array(SUBJECTS),
    scores=SCORES,
    channel_scores={},
    accepted=SCORES > 5,
    identified=np.array(["ada", "bo", "", "bo", "ada"]),
    reasons=np.array(["match", "match", "no_face", "match", "match"]),
)
ROSTER = Roster(
    people=["ada", "bo"],
    enrolled={"ada": {"ada/first": None}, "bo": {"bo/first": None}},
    refused={},
    visitors=[Visitor(captures=(f"{who}/{row}", f"{who}/next"), sightings=[]) for row, who in enumerate(SUBJECTS)],
)


@pytest.mark.parametrize(("tally", "chances"), [(decisions.tally_verification, 6), (decisions.tally_identification, 5)])
def test_stranger_let_in_and_member_taken_for_another_are_both_false_accepts(tally, chances):
    counted = decisions.total([tally(TRIAL)])
    assert (counted.members_accepted, counted.member_attempts, counted.accept_rate.value) == (2, 4, 0.5)
    assert (counted.false_accepts, counted.false_accept_chances) == (2, chances)


def test_group_has_its_own_members_refusals_and_the_false_accepts_between_its_own_people():
    first, second = by_group(TRIAL, {"team": {"red": ["ada", "cy"], "blue": ["bo"]}})["team"]
    counted = [first.refused_in_identification, first.refused_in_verification, first.false_accepts]
    assert [(each.count, each.chances) for each in counted] == [(1, 2), (1, 2), (1, 1)]
    assert (first.people, first.strangers_highest) == (2, 7)
    assert (second.refused_in_verification.count, second.false_accepts.rate, second.strangers_highest) == (
        1,
        None,
        None,
    )


def test_attempt_without_a_face_is_a_miss_in_every_rate():
    found = separation(TRIAL, SCORES)
    assert found.rank_1.value == 2 / 4
    assert found.eer.value == pytest.approx(1 / 3)
    # The member who scored 2 is outscored by 2 of the 6 impostors; the one without a face, by all.
    assert found.auc.value == pytest.approx((2 + 6) / (4 * 6))


def test_worst_cases_come_worst_first_and_once_a_pair():
    assert [case.probe for case in worst_cases.weakest_members(TRIAL, ROSTER)] == ["ada/1", "bo/3"]
    impostors = worst_cases.strongest_impostors(TRIAL, ROSTER)
    assert [(case.probe, case.enrolled, case.is_error) for case in impostors] == [
        ("cy/4", "ada/first", True),
        ("ada/1", "bo/first", True),
        ("bo/3", "ada/first", False),
        ("cy/4", "bo/first", False),
    ]


def test_score_file_has_a_row_for_every_attempt_and_person():
    file = io.StringIO()
    write_scores(file, TRIAL, ROSTER)
    rows = list(csv.reader(file.getvalue().splitlines()))
    assert rows[:2] == [["probe", "person", "score", "accepted"], ["ada/0", "ada", "9.0", "1"]]
    assert rows[5] == ["bo/2", "ada", "", "0"]
    assert rows[10:] == [["cy/4", "bo", "-1.5", "0"]]


def test_only_names_that_a_spreadsheet_would_run_are_altered():
    assert [as_text(name) for name in ("=1+1", "@ada", "-x", " +x")] == ["'=1+1", "'@ada", "'-x", "' +x"]
    assert [as_text(name) for name in ("o'neil", "anne-marie", "李")] == ["o'neil", "anne-marie", "李"]


@given(st.integers(1, 20), st.data())
def test_small_sites_are_of_the_size_asked_and_hold_everyone(count, data):
    people, size = [f"p{index}" for index in range(count)], data.draw(st.integers(1, count))
    groups = groups_of(size, people)
    assert {len(set(group)) for group in groups} == {size}
    assert set().union(*groups) == set(people)


def test_sites_of_all_but_one_leave_each_person_out():
    assert groups_of(2, ["a", "b", "c"]) == [["b", "c"], ["a", "c"], ["a", "b"]]
