"""Changing many of a site's files as one. They are drafted in a folder inside it, and renaming that folder commits."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from device.site.private_files import make_folder, open_descriptor, sync_folder
from pipeline.errors import BadInput

_DRAFT, _COMMITTED = ".restore-draft", ".restore-committed"


@contextmanager
def draft_of(root: Path) -> Iterator[Path]:
    """An empty folder, which is thrown away unless it is committed."""
    with _locked(root, fcntl.LOCK_EX):
        _finish(root)
        make_folder(root / _DRAFT)
        try:
            yield root / _DRAFT
        finally:
            _finish(root)


def commit(root: Path) -> None:
    """Each file of the draft replaces the site's. The site's other files stay."""
    for file in _files_in(root / _DRAFT):
        for folder in (root / parent for parent in file.parents[:-1]):
            if folder.is_symlink() or folder.is_mount() or folder.is_file():
                raise BadInput(f"{folder} is not a plain folder on the site's disk. Restore into an empty folder.")
        if (root / file).is_dir():
            raise BadInput(f"{root / file} is a folder, where the backup has a file. Move it out of the site.")
    (root / _DRAFT).rename(root / _COMMITTED)
    sync_folder(root)
    _finish(root)


def finish_interrupted_restore(root: Path) -> None:
    """Completes a restore that was killed after its commit, or clears away one that was killed before."""
    if os.path.lexists(root / _COMMITTED):
        with _locked(root, fcntl.LOCK_EX):
            _finish(root)
    elif os.path.lexists(root / _DRAFT):
        # The site is whole as it stands, so neither a restore at work nor a lack of rights need stop the caller.
        with suppress(OSError), _locked(root, fcntl.LOCK_EX | fcntl.LOCK_NB):
            _finish(root)


def _finish(root: Path) -> None:
    """Safe to kill at any point, and to run again."""
    if (root / _DRAFT).exists():
        shutil.rmtree(root / _DRAFT)
    if not (committed := root / _COMMITTED).exists():
        return
    for file in _files_in(committed):
        for parent in reversed(file.parents[:-1]):
            make_folder(root / parent)
        # SQLite would play the old store's journal into the new one.
        (root / f"{file}-journal").unlink(missing_ok=True)
        (committed / file).replace(root / file)
        sync_folder((root / file).parent)
    shutil.rmtree(committed)


def _files_in(folder: Path) -> list[Path]:
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


@contextmanager
def _locked(root: Path, how: int) -> Iterator[None]:
    with open_descriptor(root, os.O_RDONLY) as descriptor:
        fcntl.flock(descriptor, how)
        yield
