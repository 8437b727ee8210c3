"""Revocations, written down a second time outside the store: for when it is ruined, or an old copy comes back.

Each line is a change to a record. Those that need only random ids are plain, and so outlast the key too:
`erased UID request`, `suspended UID SUSPENSION` and `resumed UID SUSPENSION`. The rest are `limited UID SEALED`, and
`policy ZEROS SEALED` for a change to the site's groups, holidays or lockdowns. `named UID DIGEST` is a keyed hash
of a short name, by which a staff list would bring back someone whom an old copy has never heard of.
`ended GENERATION account` is for an admin or token that was removed or changed.
"""

import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from device.directory import Record, edition_stamp, from_json, merge, normal_form, to_json
from device.directory.policy import Policy, merge_policies, policy_from_json, policy_to_json
from device.site import lock_file, sync_folder, try_lock
from device.store.key import Cipher, Tampered

# The full stop tells a whole line from one that a power cut left unfinished.
_LINE = re.compile(r"(erased|suspended|resumed|limited|named|faceless|policy|ended) ([0-9a-f]{32}) (\w+)\.", re.ASCII)
_POLICY_PLACE = "change of policy"


class Journal:
    def __init__(self, file: Path, cipher: Cipher) -> None:
        self._file = file
        self._cipher = cipher

    def size(self) -> int:
        return self._file.stat().st_size if self._file.exists() else 0

    def read(self) -> dict[str, Record]:
        """All that it holds on each uid. A line that is damaged, or sealed with another key, is passed over."""
        records: dict[str, Record] = {}
        for kind, uid, detail in self._read_lines():
            with suppress(Tampered, ValueError):
                if kind not in ("named", "policy", "ended"):
                    records[uid] = merge(records.get(uid, Record(uid=uid)), self._change(kind, uid, detail))
        return records

    def read_names(self) -> dict[str, str]:
        return {uid: digest for kind, uid, digest in self._read_lines() if kind == "named"}

    def read_policy(self) -> Policy:
        policy = Policy()
        for kind, _, detail in self._read_lines():
            with suppress(Tampered, ValueError):
                if kind == "policy":
                    change = json.loads(self._cipher.unseal(_POLICY_PLACE, bytes.fromhex(detail)))
                    policy = merge_policies(policy, policy_from_json(change))
        return policy

    def read_ended(self) -> set[str]:
        return {generation for kind, generation, _ in self._read_lines() if kind == "ended"}

    def ended_line(self, generation: str) -> bytes:
        return f"ended {generation} account.\n".encode()

    def policy_line(self, change: Policy) -> bytes:
        sealed = self._cipher.seal(_POLICY_PLACE, json.dumps(policy_to_json(change)).encode())
        return f"policy {'0' * 32} {sealed.hex()}.\n".encode()

    def lines(self, journalled: Record, revoked: Record, person: str) -> list[bytes]:
        """Those that bring what is journalled on a person up to what is revoked now."""
        uid = revoked.uid
        lines = [f"erased {uid} request"] if revoked.erased and not journalled.erased else []
        lines += [f"suspended {uid} {each}" for each in sorted(revoked.suspensions - journalled.suspensions)]
        lines += [f"resumed {uid} {each}" for each in sorted(revoked.lifted - journalled.lifted)]
        if not revoked.erased and _limits(merge(journalled, revoked)) != _limits(journalled):
            sealed = self._cipher.seal(_place(uid), json.dumps(to_json(_limits(revoked))).encode())
            lines.append(f"limited {uid} {sealed.hex()}")
        if lines and person:
            lines.append(f"named {uid} {self._cipher.digest('person', normal_form(person))}")
        return [f"{line}.\n".encode() for line in lines]

    @contextmanager
    def appending(self, lines: bytes) -> Iterator[None]:
        """They are written once the block has ended well, so that a change which failed never takes effect."""
        if not lines:
            yield
            return
        with lock_file(self._file) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
            file.seek(0, os.SEEK_END)
            while lines:
                lines = lines[file.write(lines) :]
            os.fsync(file.fileno())
        sync_folder(self._file.parent)

    def is_being_written(self) -> bool:
        with lock_file(self._file) as file:
            return not try_lock(file)

    def _read_lines(self) -> list[tuple[str, str, str]]:
        return _LINE.findall(self._file.read_text("latin-1") if self.size() else "")

    def _change(self, kind: str, uid: str, detail: str) -> Record:
        match kind:
            case "erased":  # Release 0.2.0 also noted those dropped for absence, who may come back.
                return Record(uid=uid, erased=detail == "request")
            case "suspended":
                return Record(uid=uid, suspensions=frozenset([detail]))
            case "resumed":
                return Record(uid=uid, lifted=frozenset([detail]))
            case "faceless":  # Only release 0.2.0 wrote these.
                return Record(uid=uid, faces_cleared=edition_stamp(int(detail[:9]), uid))
        return Record(**from_json(json.loads(self._cipher.unseal(_place(uid), bytes.fromhex(detail)))))


def _limits(revoked: Record) -> Record:
    return replace(revoked, suspensions=frozenset(), lifted=frozenset())


def _place(uid: str) -> str:
    return f"revocations of {uid}"
