import json

from hypothesis import given, settings
from hypothesis import strategies as st

from device.directory.record import Record, Stamped, differences, edit, from_json, merge, revocations, to_json
from device.directory.stamps import edition_stamp, stamp_after

UID = "0" * 32
# Few, so that they often tie.
stamps = st.sampled_from([edition_stamp(1, UID), edition_stamp(2, UID), *(stamp_after("", 9e8, s) for s in "ab")])
ids = st.frozensets(st.sampled_from("xyz"))
values = {"card": [None, 1, 2], "until": [None, "2030-01-01", "2031-01-01"], "card_only": [False, True]}
records = st.builds(
    Record,
    uid=st.just(UID),
    person=st.sampled_from(["", "ada"]),
    created=stamps,
    fields=st.fixed_dictionaries(
        {}, optional={name: st.builds(Stamped, stamps, st.sampled_from(each)) for name, each in values.items()}
    ),
    history=ids,
    cards=st.dictionaries(st.integers(1, 2), stamps),
    faces=st.dictionaries(st.sampled_from("fg"), stamps),
    faces_cleared=stamps,
    suspensions=ids,
    lifted=ids,
) | st.just(Record(uid=UID, erased=True))


@settings(max_examples=200)
@given(records, records, records)
def test_merging_is_idempotent_commutative_and_associative(first, second, third):
    assert merge(first, first) == first
    assert merge(first, second) == merge(second, first)
    assert merge(merge(first, second), third) == merge(first, merge(second, third))


@given(records)
def test_revocations_take_nothing_more_from_their_own_record_and_name_nobody(record):
    revoked = revocations(record)
    merged = merge(record, revoked)
    assert merged == record or record.card != record.given_card
    assert (differences(merged, record), revocations(merged)) == ([], revoked)
    assert (revoked.person, revoked.given_card, revoked.cards) == ("", None, {})


@given(records)
def test_a_record_survives_json(record):
    assert Record(**from_json(json.loads(json.dumps(to_json(record))))) == record


def test_an_edit_beats_what_it_has_seen_however_slow_the_clock():
    ada = edit(Record(uid=UID, person="ada"), {"until": "2099-01-01"}, stamp_after("", 4e9, "b"))
    assert merge(ada, edit(ada, {"until": "2030-01-01"}, stamp_after(ada.latest, 0, "a"))).until == "2030-01-01"


def test_of_two_equal_editions_the_limit_stands():
    stamp, ada = edition_stamp(2, UID), Record(uid=UID, person="ada")
    lax, strict = {"until": None, "card_only": True}, {"until": "2030-01-01", "card_only": False}
    merged = merge(edit(ada, lax, stamp), edit(ada, strict, stamp))
    assert (merged.until, merged.card_only) == ("2030-01-01", False)
