import pytest

from pipeline.captures.people_file import read_groups
from pipeline.errors import BadInput


def read(folder, text, people=("001", "002", "Zoë"), encoding="utf-8"):
    (folder / "people.csv").write_text(text, encoding)
    return read_groups(folder / "people.csv", people)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("person,sex\n001,female\n002,male\nZoë,female\n", "utf-8"),
        ("Our people;\r\n\r\nSex;Person;\r\nFemale ;1;\r\nMALE;2;\r\nfemale;ZOE\u0308;\r\n;;\r\n", "utf-8-sig"),
        ("person\tsex\n1\tfemale\n1\tfemale\n2\tmale\nZoë\tfemale\nleft since\tmale\n", "utf-16"),
    ],
    ids=["plain", "through a spreadsheet", "with a repeat and someone else"],
)
def test_people_are_grouped_however_the_file_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding=encoding) == {"sex": {"female": ["001", "Zoë"], "male": ["002"]}}


def test_ages_go_by_decade_names_make_no_groups_and_nobody_is_lost(tmp_path):
    rows = "".join(f"p{age},Person {age},{age:.1f}\n" for age in range(8, 30))
    people = [f"p{age}" for age in range(8, 32)]
    (ages,) = read(tmp_path, f"person,name,age\n{rows}p30,Unknown,NA\n", people).values()
    assert [(name, len(each)) for name, each in ages.items()] == [
        ("0 to 9", 2),
        ("10 to 19", 10),
        ("20 to 29", 10),
        ("not given", 2),
    ]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("id,sex\n001,male\n", "with person"),
        ("person,sex\nada,female\n", "names nobody in the dataset.*such as 001"),
        ("person,sex\n001,female\n1,male\n", "line 3 describes 001 a second time"),
    ],
)
def test_unusable_file_is_explained(tmp_path, text, complaint):
    with pytest.raises(BadInput, match=complaint):
        read(tmp_path, text)
