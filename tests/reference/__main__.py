"""Writes docs/reference/ from the code."""

from tests.reference.pages import FOLDER, PAGES, generated

for name in PAGES:
    (FOLDER / name).write_text(generated(name))
