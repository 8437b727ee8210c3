import re
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def manual(page, heading, checkout=CHECKOUT):
    """The first commands under a heading."""
    section = (checkout / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    commands = re.search(r"(?m)(^    .*\n)+", section)
    assert commands, f"docs/{page} has no commands under '{heading}'"
    return commands[0]
