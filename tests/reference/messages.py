"""The door's messages, from their schema and the meanings of their words."""

from device.door import meanings
from tests.device.door.protocol_page import SCHEMA
from tests.reference.markdown import code, table

WORDS = {
    "Reasons to accept": meanings.ACCEPTS,
    "Reasons to reject": meanings.REJECTS,
    "Hints": meanings.HINTS,
    "Reasons to pause": meanings.PAUSES,
    "Alarms": meanings.ALARMS,
    "Warnings": meanings.WARNINGS,
    "Refusals of a claim": meanings.REFUSALS,
}


def page():
    yield "# Door messages"
    yield "## Fields of every message from a gate"
    yield table(
        ["Field", "Meaning"], [[code(name), field["description"]] for name, field in SCHEMA["properties"].items()]
    )
    yield "## Messages"
    yield table(
        ["Message", "Fields", "Meaning"],
        [
            [name, ", ".join(fields(message)), message["description"]]
            for name, message in SCHEMA["$defs"].items()
            if "properties" in message
        ],
    )
    for heading, words in WORDS.items():
        yield f"## {heading}"
        yield table(["Word", "Meaning"], [[code(word), meaning] for word, meaning in words.items()])


def fields(message):
    for name, field in message["properties"].items():
        value = "null" if field.get("type") == "null" else field.get("const")
        yield code(f"{name}: {value}" if value else name)
