from pathlib import Path
from typing import get_args

import pytest
import typer
from pydantic import BaseModel

from device.cli.app import app
from device.daemon.guessing import Alarm
from device.daemon.hints import Hint
from device.sensors.sensor import Trouble
from device.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


def commands(command, name="facegate"):
    if not hasattr(command, "commands"):
        return {name: command}
    return {
        path: leaf
        for word, inner in command.commands.items()
        for path, leaf in commands(inner, f"{name} {word}").items()
    }


def keys(model, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from keys(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name


COMMANDS = commands(typer.main.get_command(app))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_its_options_are_documented(name):
    manual = "".join(page.read_text() for page in DOCS.rglob("*.md"))
    options = [flag for parameter in COMMANDS[name].params for flag in parameter.opts if flag.startswith("--")]
    assert [words for words in [name, *options] if words not in manual] == []


@pytest.mark.parametrize("key", list(keys(Settings)))
def test_every_setting_is_documented(key):
    assert f"| `{key}` |" in (DOCS / "configuration.md").read_text()


@pytest.mark.parametrize("word", [*Hint, *Alarm, *get_args(Trouble.__annotations__["reason"])])
def test_every_hint_alarm_and_trouble_is_documented(word):
    assert f"`{word}`" in (DOCS / "door-protocol.md").read_text()
