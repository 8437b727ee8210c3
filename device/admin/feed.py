"""At a hub: what a gate's requests come to. A gate can write nothing but its own state, log and uploads."""

import hmac
import json
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from device.admin.enrolment_job import Jobs
from device.directory.policy import Policy, policy_from_json, policy_to_json
from device.directory.record import Record, from_json, merge, revocations, to_json
from device.link import protocol
from device.link.protocol import Cursor, Page, Signed
from device.site.errors import Conflict, Forbidden
from device.store.audit import AuditLog
from device.store.changes import Change, apply
from device.store.crops import read_crops
from device.store.gates import GateRecord, Gates
from device.store.people import People
from device.store.policy import merge_policy, policy_revision, read_policy
from device.store.store import Store
from device.store.summonses import Summonses
from device.store.templates import Templates

# A page is applied in one transaction, for which the gate's decisions wait.
_WITHDRAWALS_A_PAGE, _PEOPLE_A_PAGE = 1000, 100
_UNDERIVED_A_PAGE = 10  # The gate must fetch the crops of each, and hears of no withdrawal meanwhile.
_LOOKED_AT_A_PAGE = 50_000
_FEW_CHANGES = 100


class Sent(NamedTuple):
    """A request, before anything in it is believed."""

    request: protocol.Request
    body: bytes
    signature: str


class Head(NamedTuple):
    """The directory at one revision."""

    revision: int
    policy: Policy


def read_head(store: Store) -> Head:
    return Head(store.latest_revision(), read_policy(store))


def take_join(store: Store, sent: Sent) -> protocol.Joined:
    request, gates = sent.request, Gates(store)
    assert isinstance(request, protocol.Join)
    public_key, _ = _signer(sent)
    with store.writing():
        gate = gates.with_token(store.cipher.digest("token", request.secret))
        if not gate or time.time() > gate.token_expires_s or gates.by_key([public_key]):
            raise protocol.Unknown("this token is used, expired or wrong. Get another with `facegate gates add`.")
        gate.token_digest, gate.public_key, gate.log_id = None, public_key, request.log_id
        gate.may_offer, gate.heard_s = request.has_people, time.time()
        gate.confirmed = 0 if request.has_people else store.latest_revision()
        gates.write([gate])
        AuditLog(store).admin("gate join", f"gate {gate.name}", name=gate.name)
        return protocol.Joined(gate=gate.name, revision=gate.confirmed)


def admit(store: Store, batch: Sequence[Sent]) -> tuple[Head, list[GateRecord | Forbidden]]:
    """Who sent each request, or why it is refused. Many share one commit, in which each one's number is used up."""
    signers: list[tuple[str, int] | Forbidden] = []
    for sent in batch:
        try:
            signers.append(_signer(sent))
        except Forbidden as refusal:
            signers.append(refusal)
    with store.writing():
        head, keys = read_head(store), [each[0] for each in signers if isinstance(each, tuple)]
        gates = Gates(store).by_key(keys) if keys else {}
        has_stood_at = cache(store.has_stood_at)
        found = [
            _admitted(head, has_stood_at, gates.get(signer[0]), *signer, sent.request)
            if isinstance(signer, tuple)
            else signer
            for sent, signer in zip(batch, signers, strict=True)
        ]
        Gates(store).write({each.name: each for each in found if isinstance(each, GateRecord)}.values())
    return head, found


def groups_changed(store: Store, head: Head, cursor: Cursor) -> frozenset[str]:
    """Of a gate's groups, only these bear on its next page."""
    changed = list(islice(People(store).changed_since(cursor.filled, head.revision), _FEW_CHANGES))
    is_few = len(changed) < _FEW_CHANGES
    return frozenset((group for *_, access in changed for group in access) if is_few else head.policy.groups)


def page(store: Store, head: Head, cursor: Cursor, groups: frozenset[str]) -> Page:
    """What a gate in these groups lacks, up to a head. No record or face is sent while withdrawals are left."""
    people, fed, revision = People(store), Page(cursor=cursor.model_copy()), head.revision
    if not store.has_stood_at(cursor.seen):
        return Page(cursor=cursor, has_every_withdrawal=False, was_restored=True)
    if not cursor.filled or policy_revision(store) > cursor.withdrawn:
        fed.policy = _signed(store, policy_to_json(head.policy))  # the one that the groups come from
    changed = list(islice(people.changed_since(cursor.withdrawn, revision), _WITHDRAWALS_A_PAGE))
    fed.has_every_withdrawal = len(changed) < _WITHDRAWALS_A_PAGE
    fed.cursor.withdrawn = max(revision, cursor.withdrawn) if fed.has_every_withdrawal else changed[-1][0]
    gone = people.gone_since(cursor.withdrawn, fed.cursor.withdrawn)
    fed.gone = [_signed(store, to_json(people.tombstone(uid))) for uid in gone]
    whole = _fill(store, fed, revision, groups) if fed.has_every_withdrawal else set()
    for member in people.with_keys([key for _, key, _ in changed if key not in whole]):
        if (revoked := revocations(member)) != Record(uid=member.uid):
            fed.withdrawals.append(_signed(store, to_json(revoked)))
    fed.cursor.seen = store.latest_revision()  # Last, since a record may have changed while this was read.
    return fed


def take_hand_back(store: Store, gate: GateRecord, request: protocol.HandBack) -> protocol.HandedBack:
    """Only what the hub itself once signed. It merges like any other change."""
    actor = f"gate {gate.name}"
    for each in filter(None, [*request.records, request.policy]):
        if not hmac.compare_digest(store.cipher.digest("signed", each.text), each.signature):
            raise Forbidden("a gate may hand back only what the hub has signed.")

    def take(signed: Signed) -> None:
        record = Record(**from_json(json.loads(signed.text)))
        try:
            apply(store, Change(record), "hand back", actor)
        except Conflict:  # Someone else has their name now. No gate may keep a person whom no admin can withdraw.
            if not People(store).with_uid(record.uid):
                gone = merge(People(store).tombstone(record.uid), revocations(record))
                People(store).write_tombstone(gone, store.note_change(0), None)

    with store.writing():
        if request.policy and merge_policy(store, policy_from_json(json.loads(request.policy.text))):
            AuditLog(store).admin("hand back", actor, changed=["policy"])
    store.in_turns(take, request.records)
    return protocol.HandedBack(revision=store.latest_revision())


def crops_for(store: Store, gate: GateRecord, request: protocol.CropsOf) -> protocol.Crops:
    member = People(store).with_uid(request.uid)
    if not member or read_policy(store).groups_at(gate.name).isdisjoint(member.access):
        raise Forbidden("that person is not one of this gate's.")
    return protocol.Crops(crops=[crop.packed for crop in read_crops(store, member.key, member.uid)])


def take_offer(store: Store, sender: GateRecord, request: protocol.OfferPiece) -> protocol.Done:
    with store.writing():
        if not (gate := Gates(store).get(sender.name)).may_offer:
            raise Forbidden("a gate may offer people only as it joins.")
        Gates(store).put_upload(gate.name, "offer", request.number, request.piece)
        if request.passphrase:
            gate.may_offer, gate.offer = (
                False,
                request.model_dump(include={"passphrase", "people", "groups", "holidays"}),
            )
            Gates(store).write([gate])
    return protocol.Done()


def take_progress(store: Store, gate: GateRecord, request: protocol.Progress) -> protocol.Standing:
    return Jobs(store).take_progress(gate.name, request)


def take_captures(store: Store, gate: GateRecord, request: protocol.Captures) -> protocol.Done:
    return Jobs(store).take_captures(gate.name, request)


def read_summonses(store: Store) -> dict[str, dict[str, str]]:
    return Summonses(store).by_gate()


def summons(gate: GateRecord, request: protocol.Sync, asked: Mapping[str, str]) -> Page | None:
    """What admins have asked of a gate that it has not heard of. That goes before any news."""
    new = {errand: each for errand, each in asked.items() if each != getattr(request, errand)}
    enrolment, opening = new.get("enrolment"), new.get("opening") if gate.takes_orders else None
    if not (enrolment or opening):
        return None
    return Page(cursor=request.cursor, has_every_withdrawal=False, enrolment=enrolment, opening=opening)


def _signer(sent: Sent) -> tuple[str, int]:
    """The public key that signed it, and its number."""
    try:
        public_key, number, signature = sent.signature.split()
        key, signed = bytes.fromhex(public_key), protocol.signed_bytes(sent.request.kind, int(number[:19]), sent.body)
        Ed25519PublicKey.from_public_bytes(key).verify(bytes.fromhex(signature), signed)
    except InvalidSignature, ValueError:
        raise protocol.Unknown("the request's signature is missing or wrong.") from None
    return key.hex(), int(number[:19])


def _admitted(
    head: Head,
    has_stood_at: Callable[[int], bool],
    gate: GateRecord | None,
    public_key: str,
    number: int,
    request: protocol.Request,
) -> GateRecord | Forbidden:
    if public_key in head.policy.removed_gates:
        return protocol.Removed("this gate has been removed.")
    if not gate:
        return protocol.Unknown("it does not know this gate. Add it with `facegate gates add`, and join again.")
    if number <= (latest := gate.counters.get(request.kind, 0)):
        return protocol.Replayed("this request has been made before.", latest)
    gate.counters[request.kind], gate.heard_s = number, time.time()
    if isinstance(request, protocol.Sync):
        gate.confirmed = request.cursor.withdrawn if has_stood_at(request.cursor.seen) else 0
        gate.takes_orders = "opening" in request.model_fields_set
    elif isinstance(request, protocol.Report):
        gate.report = request.state.model_dump()
    return gate


def _fill(store: Store, fed: Page, revision: int, groups: frozenset[str]) -> set[int]:
    """Adds the next of the gate's people to the page. Returns their keys."""
    people, wanted = People(store), dict[int, int]()
    for count, (changed, key, access) in enumerate(people.changed_since(fed.cursor.filled, revision), start=1):
        if not groups.isdisjoint(access):
            wanted[key] = changed
        if len(wanted) == _PEOPLE_A_PAGE or count == _LOOKED_AT_A_PAGE:
            revision = changed
            break
    members = sorted(people.with_keys(list(wanted)), key=lambda member: wanted[member.key])
    templates, keys, underived = Templates(store, fed.cursor.model_hash).packed_by_key(list(wanted)), set[int](), 0
    for member in members:
        if not groups.isdisjoint(member.access):
            record, packed = _signed(store, to_json(merge(member, member))), templates.get(member.key)
            fed.people.append(protocol.Person(record=record, captures=member.captures, templates=packed))
            keys.add(member.key)
            underived += bool(member.captures and packed is None)
        if underived == _UNDERIVED_A_PAGE:
            revision = wanted[member.key]
            break
    fed.cursor.filled = max(revision, fed.cursor.filled)
    return keys


def _signed(store: Store, content: object) -> Signed:
    """Only the hub ever checks one, so a keyed hash serves."""
    text = json.dumps(content)
    return Signed(text=text, signature=store.cipher.digest("signed", text))
