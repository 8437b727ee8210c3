import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from pipeline import yaml_files
from pipeline.errors import BadInput


class Zone(BaseModel):
    near_mm: float = Field(default=200, ge=100)


class Gate(BaseModel):
    name: str = "main"
    zone: Zone | None = None
    floors: list[int] = []


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("yaml") / "gate.yaml"

    def load(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return yaml_files.load(path, Gate)

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_saved_on_windows_reads_the_same(load, encoding):
    saved = "name: Tür\r\nzone:\r\n  near_mm: 250\r\n".encode(encoding)
    assert load(saved) == Gate(name="Tür", zone=Zone(near_mm=250))


def test_values_mean_what_they_look_like(load):
    assert load("name: no\nzone: {near_mm: 0365}") == Gate(name="no", zone=Zone(near_mm=365))


def test_alias_may_repeat_a_value(load):
    assert load("floors: [&top 7, *top]").floors == [7, 7]


def test_file_of_comments_gives_the_defaults(load):
    assert load("# nothing yet\n") == load("zone:\n") == Gate()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name: a\nzone:\n  near: 3\n", r"gate.yaml, line 3: unknown key 'zone.near'. Did you mean 'near_mm'\?"),
        ("xyzzy: 1", "The keys here are: floors, name, zone"),
        ("\nzone:\n  near_mm: 3\n", "line 3: zone.near_mm is '3': .* 100"),
        ("zone:\n  near_mm: yes\n", "line 2: zone.near_mm is 'yes'"),
        ("floors:\n- 1\n- two\n", "line 3: floors.1 is 'two'"),
        ("name: a\nname: b\n", "line 2: 'name' is set twice"),
        ("zone:\n\tnear_mm: 300\n", "line 2: .* indented by spaces"),
        ("name:a", "a space after the colon"),
        (b"name: T\xfcr", "Save it as UTF-8"),
        pytest.param("[" * 2000, "20 levels", id="deep"),
        pytest.param("floors:\n" + "- 1\n" * 1000, "1,000 keys and values", id="long"),
        (r'name: "\U99999999"', "an escape"),
        (r'name: "\ud800"', "an escape"),
        ("floors: [&a [1, 2], *a]", "alias of a list"),
        pytest.param("#" * 200_000, "over 100 kB", id="large"),
    ],
)
def test_mistake_is_named(load, content, message):
    with pytest.raises(BadInput, match=message):
        load(content)


def test_absent_file_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"gone\.yaml cannot be read"):
        yaml_files.load(tmp_path / "gone.yaml", Gate)


@given(st.lists(st.sampled_from(["name", "zone", ": ", "\n", "  ", "- ", "[", "}", "&a ", "*a", "? ", "!!int ", "1"])))
def test_any_text_gives_settings_or_an_error_naming_the_file(load, pieces):
    try:
        assert isinstance(load("".join(pieces)), Gate)
    except BadInput as error:
        assert "gate.yaml" in str(error)
