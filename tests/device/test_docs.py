"""The manual and the help texts, against the code."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer

from device.cli import app

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
REFERENCE = sorted((DOCS / "reference").iterdir())
MANUAL = [ROOT / "README.md", *sorted(set(DOCS.rglob("*.md")) - set(REFERENCE))]
COMMANDS = {"": typer.main.get_command(app.app)} | {path: app.build(path) for path in app.COMMANDS}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def parse(typed):
    """The command that it names. An option or subcommand that does not exist raises."""
    words = shlex.split(re.split(r" [>|&]", typed)[0], comments=True)[1:]
    path = next(path for count in (2, 1, 0) if (path := " ".join(words[:count])) in COMMANDS)
    command = COMMANDS[path]
    _, left_over, _ = command.make_parser(command.context_class(command)).parse_args(words[len(path.split()) :])
    assert not left_over, typed
    return path


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_manual_is_short_enough_to_finish():
    assert len(MANUAL) <= 16
    assert sum(len(page.read_text().split()) for page in MANUAL) <= 15_000


@each(MANUAL)
def test_a_page_opens_with_a_command_to_copy(page):
    opening, command, _ = page.read_text().partition("\n\n    ")
    assert command and len(opening.split()) < 120


def test_the_readme_leads_to_every_page():
    readme = MANUAL[0].read_text()
    assert [page.name for page in [*MANUAL[1:], *REFERENCE] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_readmes_figures_are_those_of_the_pages_that_give_their_methods():
    measured = (DOCS / "accuracy.md").read_text() + (DOCS / "speed.md").read_text()
    figures = re.findall(r"\| [\d.]+(?:%| x) ", MANUAL[0].read_text())
    assert figures and [figure for figure in figures if figure not in measured] == []


@each([*MANUAL, ROOT / "CHANGELOG.md", ROOT / "models/README.md"])
def test_every_command_on_a_page_exists_with_its_options(page):
    text = page.read_text().replace("\\\n", "")
    for typed in re.findall(r"(?m)^ {4,}(?:sudo )?(?:\S*/)?(facegate .*)", text):
        parse(typed)
    for quoted in re.findall(r"`(?:sudo )?(?:\S*/)?facegate ([^`]*)`", text):
        words = quoted.split()
        path = next(path for count in (2, 1) if (path := " ".join(words[:count])) in COMMANDS)
        options = {flag for parameter in COMMANDS[path].params for flag in [*parameter.opts, *parameter.secondary_opts]}
        assert {word for word in words if word.startswith("--")} <= options, quoted
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    assert set(re.findall(r"(?m)(?:^    |`)make ([\w-]+)", text)) <= set(targets)
    for module in re.findall(r"python -m (tests[\w.]*)", text):
        assert (ROOT / module.replace(".", "/")).with_suffix(".py").exists()


@each([*MANUAL, *REFERENCE, ROOT / "CHANGELOG.md", ROOT / "models/README.md", ROOT / "tests/DATA.md"])
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_pointer_from_the_code_leads_to_a_page_and_a_heading():
    search = ["git", "grep", "-Ih", "docs/", "--", ".", ":!*.md", ":!tests/device/test_docs.py"]
    lines = subprocess.check_output(search, cwd=ROOT, text=True)
    pointers = re.findall(r"(?<![\w/])(docs/[\w/-]+\.md)(?:, under ([\w ]+))?", lines)
    assert pointers
    for path, heading in pointers:
        assert (ROOT / path).exists()
        assert not heading or heading.lower().replace(" ", "-") in anchors(ROOT / path)


@pytest.mark.parametrize("path", COMMANDS)
def test_every_help_text_has_an_example_that_parses(path):
    example = COMMANDS[path].help.partition("Example: ")[2]
    assert parse(example[example.index("facegate ") :]).startswith(path)


@pytest.mark.parametrize("path", COMMANDS)
def test_every_summary_fits_the_list_of_commands(path):
    assert not COMMANDS[path].get_short_help_str(60).endswith("...")
