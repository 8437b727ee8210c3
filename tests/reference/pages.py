from pathlib import Path

from tests.reference import api, commands, messages, methods, metrics, settings

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
PAGES = {
    "commands.md": commands.page,
    "settings.md": settings.page,
    "messages.md": messages.page,
    "api.md": api.page,
    "metrics.md": metrics.page,
    "methods.md": methods.page,
}


def generated(name):
    return "\n\n".join(["<!-- Generated from the code by `make reference`. Do not edit. -->", *PAGES[name]()]) + "\n"
