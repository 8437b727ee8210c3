import pytest

from device.directory.mentions import mentions, namesakes_of
from device.directory.record import Record, edit


def person(short, name, card=None):
    return edit(Record(uid=short, person=short), {"name": name, "card": card}, "1")


def names(note, someone, others):
    return mentions(note, someone, lambda: namesakes_of(someone, others))


ANN = person("ann", "Ann Lee", 4711)
OTHERS = [person("ann.b", "Ann Baker"), person("jo", "Jo Lee"), person("annie", "Ann Lee Jones")]


@pytest.mark.parametrize(
    "note",
    [
        *("ann forgot her card", "ANN's card broke", "Ann Lee forgot", "for ann lee", "Lee, Ann", "ann.export"),
        *("for Ms Lee", "Let Lee in", "let Ann in", "Ann Monday", "card 004711 broke", "ann-2030.export"),
        *("Bob Lee and Ann forgot", "Jo Lee brought ann", "ann-marie let ann in", "Courier Ann Lee"),
        *("ann-lee.export", "卡4711坏了"),
        *("Admitted Lee", "Escorting Lee to the lab", "Admit Lee", "Ann Forgot Her Card"),
    ],
)
def test_a_note_that_names_her_counts(note):
    assert names(note, ANN, OTHERS)


@pytest.mark.parametrize(
    "note",
    [
        *("ann-marie forgot her card", "Bob Lee forgot his card", "Ann Smith forgot", "Mary-Ann forgot", "planned"),
        *("jo lee forgot", "ann.b forgot", "ann baker forgot", "Ann Lee Jones forgot", "card 47110", "Lee-Smith"),
    ],
)
def test_a_note_about_someone_else_does_not(note):
    assert not names(note, ANN, OTHERS)


def test_either_unicode_form_counts():
    assert names("zoe\u0308 forgot", person("zo\u00eb", None), [])


def test_a_name_counts_in_a_script_that_has_no_spaces():
    wei, weiming = person("wei", "王伟"), person("weiming", "王伟明")
    assert names("访客王伟忘了带卡", wei, [weiming])
    assert not names("访客王伟明忘了带卡", wei, [weiming])
