"""All that is held on one person, as files that they can open."""

import json
import shutil
from pathlib import Path
from typing import Any

from device.directory import Member
from device.site import BadInput
from device.store import AuditLog, Store, read_crops
from device.store.templates import Templates
from pipeline.captures.files import write_capture
from pipeline.captures.packing import unpack


def disclose(store: Store, actor: str, member: Member, record: dict[str, Any], folder: Path) -> None:
    if folder.exists() or not folder.absolute().parent.is_dir():
        raise BadInput(f"{folder} must be a new folder, inside one that exists. Choose another.")
    if folder.resolve().is_relative_to(store.site.root.resolve()):
        raise BadInput(f"{folder} is inside the site, where an erasure would miss it. Choose a folder elsewhere.")
    AuditLog(store).admin("disclose", actor, member)
    folder.mkdir(mode=0o700)
    try:
        _write(store, member, record, folder)
    except BaseException:  # A part must not pass for the whole, nor lie about unencrypted.
        shutil.rmtree(folder)
        raise


def _write(store: Store, member: Member, record: dict[str, Any], folder: Path) -> None:
    (folder / "record.json").write_text(json.dumps(record, indent=2, ensure_ascii=False), "utf-8")
    for number, crop in enumerate(read_crops(store, member.key, member.uid), start=1):
        write_capture(folder / f"{number:02}", unpack(crop.packed))
    templates = [
        {channel: embedding.tolist() for channel, embedding in template.embeddings.items()}
        for template in Templates(store).of(member)
    ]
    (folder / "templates.json").write_text(json.dumps(templates))
