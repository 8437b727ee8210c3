"""Every name that `evaluate --method` takes."""

from pipeline.methods import METHODS
from tests.reference.markdown import code, table


def page():
    yield "# Methods"
    yield table(
        ["Method", "Is", "Channels"],
        [[code(name), method.description, code(*method.channels)] for name, method in METHODS.items()],
    )
