import re
import shlex
from pathlib import Path

import pytest
import typer

from device.cli import app

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


COMMANDS = {"facegate": typer.main.get_command(app.app)}
COMMANDS |= {f"facegate {path}": app.build(path) for path in app.COMMANDS}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_text_has_an_example_that_parses(name):
    words = shlex.split(COMMANDS[name].help.partition("Example: ")[2].partition("facegate ")[2].split(" > ")[0])
    path = name.split()[1:]
    assert words and words[: len(path)] == path
    command = COMMANDS[name]
    command.make_parser(command.context_class(command)).parse_args(words[len(path) :])


@pytest.mark.parametrize("name", COMMANDS)
def test_every_summary_fits_the_list_of_commands(name):
    assert not COMMANDS[name].get_short_help_str(60).endswith("...")


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))], ids=lambda page: page.stem)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
