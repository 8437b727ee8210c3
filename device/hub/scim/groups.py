"""/Groups. A group may hold 100,000 people, so its members are read and changed apart from the rest of it."""

from typing import Any

from fastapi import APIRouter, Response
from scim2_models import Context, InvalidValueException, PatchOp, PatchOperation, ResponseParameters, SearchRequest
from scim2_models.path import ValuePath

from device.admin import access
from device.admin.provisioning import groups
from device.admin.provisioning.groups import MemberChanges
from device.hub.scim.filters import members_named
from device.hub.scim.messages import Asked, Exchange, Json, Payload, answer, dump, listing, page_of, parse, parse_search
from device.hub.scim.schemas import POLICY, Group, GroupMember
from device.store.people import People

router = APIRouter(prefix="/Groups", max_body_size=16_000_000)  # Okta sends all the members with each change.

_STAND_IN = "stand-in"  # for all of a group's members, to show what the library would do with them


def find_groups(asked: Exchange, search: SearchRequest[Any], page: slice) -> tuple[list[Json], int]:
    """A page, and how many there are in all."""
    found = groups.all_groups(asked.store)
    if test := search.filter:
        named = People(asked.store).with_uids([uid for uid in members_named(test.ast) if uid.isalnum()])
        found = [
            each
            for each in found
            if test.match(_group(asked, each, [member.uid for member in named if each.name in member.access]))
        ]
    return _dumped(asked, found[page], search), len(found)


@router.get("")
def scim_list_groups(asked: Asked) -> Response:
    return scim_search_groups(asked, dict(asked.request.query_params))


@router.post("/.search")
def scim_search_groups(asked: Asked, payload: Payload) -> Response:
    search = parse_search(Group, payload)
    return listing(*find_groups(asked, search, page_of(search)), search.start_index)


@router.post("")
def scim_add_group(asked: Asked, payload: Payload) -> Response:
    members, projection = MemberChanges(_ids(_take(payload, "members"))), asked.projection
    given = parse(Group, payload, Context.RESOURCE_CREATION_REQUEST)
    group = groups.add_group(asked.store, asked.actor.name, str(given.display_name), given.external_id)
    groups.change_members(asked.store, asked.actor.name, group, members)
    return answer(_dumped(asked, [group], projection)[0], 201, {"Location": asked.location("Group", group.id)})


@router.get("/{group_id}")
def scim_get_group(asked: Asked, group_id: str) -> Response:
    return answer(_dumped(asked, [groups.get_group(asked.store, group_id)], asked.projection)[0])


@router.put("/{group_id}")
def scim_replace_group(asked: Asked, group_id: str, payload: Payload) -> Response:
    members, projection = MemberChanges(_ids(_take(payload, "members")), all_others_leave=True), asked.projection
    given = parse(Group, payload, Context.RESOURCE_REPLACEMENT_REQUEST)
    return answer(_dumped(asked, [_update(asked, group_id, given, members)], projection)[0])


@router.patch("/{group_id}", max_body_size=1_000_000)
def scim_patch_group(asked: Asked, group_id: str, payload: Payload) -> Response:
    """It answers with the group only if some of its attributes are asked for."""
    group, projection = _group(asked, groups.get_group(asked.store, group_id), [_STAND_IN]), asked.projection
    patch, members = parse(PatchOp[Group], payload, Context.RESOURCE_PATCH_REQUEST), MemberChanges()
    if others := [each for each in patch.operations or () if not _take_members(each, members)]:
        patch.model_copy(update={"operations": others}).patch(group, POLICY)
    if [each.value for each in group.members or ()] != [_STAND_IN]:
        raise InvalidValueException(detail='to change members, give "members" as the path.')
    updated = _update(asked, group_id, group, members)
    return answer(_dumped(asked, [updated], projection)[0]) if projection.attributes else Response(status_code=204)


@router.delete("/{group_id}", status_code=204)
def scim_remove_group(asked: Asked, group_id: str) -> None:
    access.remove_group(asked.store, asked.actor.name, groups.get_group(asked.store, group_id).name)


def _update(asked: Exchange, group_id: str, given: Group, members: MemberChanges) -> groups.Group:
    """A name that clashes must not keep anyone in the group."""
    groups.change_members(asked.store, asked.actor.name, groups.get_group(asked.store, group_id), members)
    return groups.relabel_group(asked.store, asked.actor.name, group_id, str(given.display_name), given.external_id)


def _take_members(operation: PatchOperation[Group], members: MemberChanges) -> bool:
    """Moves what it does to them into `members`. Returns whether that was all that it did."""
    path, value, is_removal = operation.path, operation.value, operation.op == PatchOperation.Op.remove
    if not path:
        if not isinstance(value, dict) or "members" not in map(str.lower, value):
            return False
        value = _take(value, "members")
    elif not ((target := path.resolve()) and target.field_name == "members"):
        return False
    elif isinstance(path.ast, ValuePath):
        members.remove(members_named(path.ast))
        members.add(() if is_removal else _ids({"value": value} if path.ast.sub_attr else value))
        return True
    if operation.op == PatchOperation.Op.replace_ or (is_removal and value is None):
        members.clear()
    (members.remove if is_removal else members.add)(_ids(value))
    return bool(path)


def _take(payload: Json, attribute: str) -> Any:
    """In any letter case."""
    return next((payload.pop(name) for name in list(payload) if name.lower() == attribute), None)


def _ids(members: Any) -> set[str]:
    listed = members if isinstance(members, list) else [] if members is None else [members]
    ids = [isinstance(each, dict) and _take(each, "value") for each in listed]
    if not all(isinstance(each, str) for each in ids):
        raise InvalidValueException(detail='each member is written as {"value": "ID"}.')
    return {str(each) for each in ids}


def _group(asked: Exchange, group: groups.Group, uids: list[str]) -> Group:
    return Group(
        id=group.id,
        display_name=group.display_name,
        external_id=group.external_id,
        members=[GroupMember(value=uid) for uid in uids],
        meta=asked.meta("Group", group.id),
    )


def _dumped(asked: Exchange, found: list[groups.Group], projection: ResponseParameters[Any]) -> list[Json]:
    """Each is dumped with a stand-in for its members, which shows whether they are wanted."""
    dumped = [dump(_group(asked, group, [_STAND_IN]), projection) for group in found]
    if any(each.get("members") for each in dumped):
        members, users = groups.members_by_group(asked.store), asked.location("User", "")
        for group, each in zip(found, dumped, strict=True):
            each["members"] = [{"value": uid, "$ref": users + uid} for uid in members[group.name]]
    return dumped
