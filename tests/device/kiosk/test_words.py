import codecs

import pytest
import yaml

from device.kiosk.screen import Scene
from device.kiosk.words import ENGLISH_FILE, TRANSLATIONS, read_words, spell
from device.recognition.hints import Hint
from device.site.folder import Site
from pipeline.errors import BadInput


@pytest.fixture
def words_of(tmp_path):
    def read(content):
        Site(tmp_path).words_file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_words(Site(tmp_path))

    return read


def test_every_hint_has_words_and_a_sign(tmp_path):
    keys = read_words(Site(tmp_path)).keys() - {"language"}
    page = (ENGLISH_FILE.parent / "page" / "index.html").read_text()
    signed = {key for part in page.split('data-for="')[1:] for key in part.partition('"')[0].split()}
    assert set(Hint) < keys == signed


@pytest.mark.parametrize("file", sorted(TRANSLATIONS.iterdir()), ids=lambda file: file.stem)
def test_a_shipped_language_has_every_word_and_yields_to_the_sites_own(words_of, file):
    shipped = yaml.safe_load(file.read_bytes())
    assert words_of(file.read_bytes()) == shipped | {"language": "en"}
    own = {"language": f"{file.stem.upper()}_CH", "back": "Ours"}
    assert words_of(yaml.safe_dump(own)) == shipped | own


def test_a_copy_of_the_english_file_is_a_valid_start(tmp_path, words_of):
    assert read_words(Site(tmp_path)) == words_of(ENGLISH_FILE.read_bytes())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sites_words_win_and_what_it_leaves_out_or_blank_stays_english(words_of, encoding):
    words = words_of(codecs.encode("language: no\r\ncloser: Kom nærmere\r\nback:\r\n", encoding))
    assert [words[key] for key in ("language", "closer", "back", "ready")] == [
        "no",
        "Kom nærmere",
        "Step back",
        "Look at the camera",
    ]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("welcom: Hallo", "Did you mean 'welcome'"),
        ("welcome: Hallo $name", r"\$person, spelled so"),
        ("welcome: Hallo {person}", r"\$person, spelled so"),
        ("refused: Sorry $person", "only in welcome"),
        ("closer: ' '", "write a headline"),
        ("closer: a | b | c", "at most one"),
        ("closer: " + "x" * 121, "at most 120"),
        ("closer: [a, b]", "valid string"),
        ("language: Deutsch", "such as de"),
    ],
)
def test_bad_words_are_refused_with_their_line(words_of, line, error):
    with pytest.raises(BadInput, match=f"kiosk-words.yaml, line 2: .*{error}"):
        words_of(f"back: Zurück\n{line}\n")


@pytest.mark.parametrize(("person", "headline"), [("a|b $person", "Hallo, \u2068a|b $person\u2069!"), ("", "Hallo!")])
def test_a_name_is_only_text_and_may_be_missing(words_of, person, headline):
    words = words_of("welcome: Hallo, $person! | Bitte eintreten")
    told = spell(words, Scene("welcome", "welcome", person))
    assert (told["headline"], told["detail"]) == (headline, "Bitte eintreten")
