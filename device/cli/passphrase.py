"""The passphrase of a backup or an export. It is never an argument, which other users and the shell's history see."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pipeline.errors import BadInput

# Whoever holds a copy can guess at leisure.
SHORTEST = 12
LONGEST = 1000

PassphraseOption = Annotated[
    Path | None,
    typer.Option(
        "--passphrase-file",
        metavar="FILE",
        help="Its first line is the passphrase; - is standard input. Left out, the passphrase is asked for.",
    ),
]


def read_passphrase(file: Path | None, *, is_new: bool) -> str:
    passphrase = _first_line(file) if file or not sys.stdin.isatty() else _ask(is_new)
    if not passphrase:
        raise BadInput("no passphrase was given. Type one, or name a file that holds it with --passphrase-file.")
    if len(passphrase) > LONGEST or not passphrase.isprintable():
        raise BadInput(f"a passphrase is one line of up to {LONGEST:,} printable characters. Is it the right file?")
    if is_new and len(passphrase) < SHORTEST:
        raise BadInput(f"the passphrase is under {SHORTEST} characters, and could be guessed. Use five random words.")
    return passphrase


def _first_line(file: Path | None) -> str:
    from pipeline.captures.tables import read_text

    text = read_text(file) if file and str(file) != "-" else sys.stdin.readline(LONGEST + 2)
    return text.partition("\n")[0].removesuffix("\r")


def _ask(twice: bool) -> str:
    try:
        return typer.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True)
    except typer.Abort:
        return ""
