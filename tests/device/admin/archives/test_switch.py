import itertools
import os
from pathlib import Path

import pytest

from device.site import switch
from pipeline.errors import BadInput

OLD = {"gate.yaml": "old", "store/gate.db": "old", "store/gate.db-journal": "old", "notes.txt": "mine"}
NEW = {"gate.yaml": "new", "store/gate.db": "new", "keys/store.key": "new"}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def read(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


def restore(root):
    with switch.draft_of(root) as draft:
        write(draft, NEW)
        switch.commit(root)


def killed_at_step(root, step):
    """Whether the restore came to that many changes of the disk."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] != 0
    steps = itertools.count()

    def dying(call):
        return lambda *args, **options: os._exit(1) if next(steps) == step else call(*args, **options)

    try:
        for name in "rename", "replace", "unlink", "mkdir", "rmdir":
            setattr(os, name, dying(getattr(os, name)))
        restore(root)
    finally:
        os._exit(0)


def test_killed_at_any_step_the_site_is_all_old_or_all_new(tmp_path):
    seen = []
    for step in itertools.count():
        write(root := Path(tmp_path, str(step)), OLD)
        killed = killed_at_step(root, step)
        switch.finish_interrupted_restore(root)
        seen.append([OLD, NEW | {"notes.txt": "mine"}].index(read(root)))
        if not killed:
            break
    assert seen == sorted(seen)
    assert min(seen.count(0), seen.count(1)) > 3


def test_nothing_is_written_through_a_link(tmp_path):
    write(tmp_path / "site", OLD)
    write(tmp_path / "elsewhere", {"store.key": "theirs"})
    (tmp_path / "site" / "keys").symlink_to(tmp_path / "elsewhere")
    before = read(tmp_path)
    with pytest.raises(BadInput, match="keys is not a plain folder"):
        restore(tmp_path / "site")
    assert read(tmp_path) == before
