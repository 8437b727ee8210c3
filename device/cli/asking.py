"""Asking the admin: for a yes, or for a secret."""

import re
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from device.admin.archives.passphrase import LONGEST, check_passphrase
from device.cli import REJECTED
from device.cli.output import end_bars, tell
from device.site import BadInput
from device.site.text import printable
from pipeline.captures.tables import read_text

# Never the passphrase itself, which other users and the shell's history would see.
PassphraseOption = Annotated[
    Path | None,
    typer.Option(
        "--passphrase-file",
        metavar="FILE",
        help="Its first line is the passphrase; - is standard input. Left out, the passphrase is asked for.",
    ),
]


def read_passphrase(file: Path | None, *, is_new: bool, word: str = "passphrase") -> str:
    passphrase = _first_line(file) if file or not sys.stdin.isatty() else _ask(word, is_new)
    if not passphrase:
        raise BadInput(f"no {word} was given. Type one, or name a file that holds it with --{word}-file.")
    check_passphrase(passphrase, is_new=is_new, word=word)
    return passphrase


def _first_line(file: Path | None) -> str:
    text = read_text(file) if file and str(file) != "-" else sys.stdin.readline(LONGEST + 2)
    return text.partition("\n")[0].removesuffix("\r")


def _ask(word: str, twice: bool) -> str:
    try:
        return typer.prompt(word.capitalize(), hide_input=True, confirmation_prompt=twice, err=True)
    except typer.Abort:
        return ""


def with_password(url: str | None) -> str | None:
    """One that is typed in a command stays in the shell's history and in sudo's log."""
    if not (url and sys.stdin.isatty() and (user := re.match(r"\w+://[^:@/]+(?=@)", url))):
        return url
    password = typer.prompt("The database's password, if any", "", hide_input=True, show_default=False, err=True)
    return f"{user[0]}:{quote(password, safe='')}{url[user.end() :]}" if password else url


def confirm(question: str, unanswered: str) -> None:
    """Returns only on a yes."""
    end_bars()
    try:
        agreed = typer.confirm(printable(question), err=True)
    except typer.Abort, TimeoutError:
        tell("")
        raise BadInput(f"no answer came, so nothing was changed. {unanswered}") from None
    if not agreed:
        tell("Nothing was changed.")
        raise typer.Exit(REJECTED)
