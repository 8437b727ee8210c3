"""The screen's words: the site's own, or else those shipped for its language, or else the English."""

import re
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import AfterValidator, StringConstraints, create_model

from device.kiosk.screen import Scene
from device.site import Site
from pipeline import yaml_files

ENGLISH_FILE = Path(__file__).with_name("words.yaml")
TRANSLATIONS = Path(__file__).with_name("translations")
NAME_MARK = "$person"
# More would not fit on the screen in letters that can be read from a metre away.
LONGEST_TEXT = 120

Words = dict[str, str]
Event = dict[str, object]


def _is_language_tag(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*", text):
        raise ValueError("write a tag such as de or pt-BR")
    return text


def _has_headline(text: str) -> str:
    if not text.partition("|")[0].strip() or text.count("|") > 1:
        raise ValueError("write a headline, and after it at most one | and a second line")
    return text


def _has_no_marks(text: str) -> str:
    if set(text) & set("${}"):
        raise ValueError(f"the only word that is filled in is {NAME_MARK}, spelled so, and only in welcome")
    return text


def _has_no_other_marks(text: str) -> str:
    _has_no_marks(text.replace(NAME_MARK, ""))
    return text


_Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT), AfterValidator(_has_headline)]
_PLAIN = Annotated[_Text, AfterValidator(_has_no_marks)]
_SPECIAL = {
    "language": Annotated[str, AfterValidator(_is_language_tag)],
    "welcome": Annotated[_Text, AfterValidator(_has_no_other_marks)],
}


def read_words(site: Site) -> Words:
    english = yaml.safe_load(ENGLISH_FILE.read_bytes())
    if not site.words_file.exists():
        return english
    fields: dict[str, Any] = {key: (_SPECIAL.get(key, _PLAIN) | None, None) for key in english}
    own = yaml_files.load(site.words_file, create_model("Words", **fields)).model_dump(exclude_none=True)
    translation = TRANSLATIONS / f"{re.split('[-_]', own.get('language', 'en'))[0].lower()}.yaml"
    return english | (yaml.safe_load(translation.read_bytes()) if translation.exists() else {}) | own


def spell(words: Words, scene: Scene) -> Event:
    headline, _, detail = words[scene.key].partition("|")
    return {
        "kind": scene.kind,
        "key": scene.key,
        "language": words["language"].replace("_", "-"),
        "headline": _greeting(headline, scene.person),
        "detail": _greeting(detail, scene.person),
        "progress": scene.progress,
    }


def _greeting(text: str, person: str) -> str:
    """With no name to greet, 'Hello, $person!' must lose its comma."""
    if not person:
        return re.sub(rf"[\s,،、]*{re.escape(NAME_MARK)}", "", text).strip(" ,،、")
    # Among other words a name is set apart, or one written in the other direction would reorder them.
    name = person if text.strip() == NAME_MARK else f"\N{FIRST STRONG ISOLATE}{person}\N{POP DIRECTIONAL ISOLATE}"
    return text.strip().replace(NAME_MARK, name)
