"""All that is held on one person, as files that they can open."""

import json
import shutil
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from device.admin.history import history
from device.admin.people import as_json
from device.directory import Member
from device.site import BadInput
from device.site.time_zone import today_at
from device.store import AuditLog, Store, read_crops
from device.store.templates import Templates
from pipeline.captures.files import capture_files
from pipeline.captures.packing import unpack


def disclose(store: Store, actor: str, member: Member, folder: Path) -> None:
    if folder.exists() or not folder.absolute().parent.is_dir():
        raise BadInput(f"{folder} must be a new folder, inside one that exists. Choose another.")
    if folder.resolve().is_relative_to(store.site.root.resolve()):
        raise BadInput(f"{folder} is inside the site, where an erasure would miss it. Choose a folder elsewhere.")
    folder.mkdir(mode=0o700)
    try:
        for name, content in _logged_files(store, actor, member):
            (folder / name).write_bytes(content)
    except BaseException:  # A part must not pass for the whole, nor lie about unencrypted.
        shutil.rmtree(folder)
        raise


def disclose_as_zip(store: Store, actor: str, member: Member) -> bytes:
    """It is made in memory, so that no picture is left on the hub's disk."""
    with ZipFile(zipped := BytesIO(), "w") as archive:
        for name, content in _logged_files(store, actor, member):
            archive.writestr(name, content)
    return zipped.getvalue()


def _logged_files(store: Store, actor: str, member: Member) -> Iterator[tuple[str, bytes]]:
    record = as_json(member, today_at(store.site)) | history(store, member, whole=True)
    record |= {"identity_provider": member.profile} if member.profile else {}
    AuditLog(store).admin("disclose", actor, member)
    yield "record.json", json.dumps(record, indent=2, ensure_ascii=False).encode()
    for number, crop in enumerate(read_crops(store, member.key, member.uid), start=1):
        yield from capture_files(f"{number:02}", unpack(crop.packed)).items()
    templates = [
        {channel: embedding.tolist() for channel, embedding in template.embeddings.items()}
        for template in Templates(store).of(member)
    ]
    yield "templates.json", json.dumps(templates).encode()
