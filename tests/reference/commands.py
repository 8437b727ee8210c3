"""Every command, from its --help."""

import re

import typer

from device.cli import app
from tests.reference.markdown import code, table

SHARED = ("--site FOLDER", "--json")


def page():
    commands = {path: app.build(path) for path in app.COMMANDS}
    root = typer.main.get_command(app.app)
    yield "# Commands"
    yield from described(root, shared=())
    yield table(
        ["Command", "Does"],
        [
            [f"[`{path}`](#facegate-{path.replace(' ', '-')})", command.help.partition("\n")[0]]
            for path, command in commands.items()
        ],
    )
    for path, command in commands.items():
        yield f"## facegate {path}"
        yield from described(command, SHARED)


def described(command, shared):
    words, _, example = command.help.partition("Example: ")
    yield words.strip()
    yield f"    {example}"
    context = command.context_class(command)
    # An argument's record ends with its type in Python, which means nothing to a user.
    records = {
        re.sub(r" <[^|]*>$", "", record[0]): record[1]
        for parameter in command.params
        if (record := parameter.get_help_record(context))
    }
    if rows := [[code(name), meaning] for name, meaning in records.items() if name not in shared]:
        yield table(["Argument", "Meaning"], rows)
    if also := [name for name in shared if name in records]:
        yield f"Takes {code(*also)}."
