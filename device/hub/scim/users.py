"""/Users."""

from operator import attrgetter
from typing import Any

from fastapi import APIRouter, Response
from scim2_models import Context, PatchOp, SearchRequest, TooManyException

from device.admin import people
from device.admin.provisioning import users
from device.admin.provisioning.groups import group_id
from device.admin.search import staff
from device.directory.member import Member
from device.hub.scim.filters import candidates, is_settled_by_index
from device.hub.scim.messages import Asked, Exchange, Json, Payload, answer, dump, listing, page_of, parse, parse_search
from device.hub.scim.schemas import POLICY, User
from device.store.people import People

router = APIRouter(prefix="/Users", max_body_size=32_000)

MOST_JUDGED = 2000  # users, by one filter
_IN_PROFILE = "userName", "externalId", "name", "displayName", "emails"


def find_users(asked: Exchange, search: SearchRequest[Any], page: slice) -> tuple[list[Json], int]:
    """A page, in the order in which they were added, and how many there are in all."""
    entries = candidates(search.filter.ast, staff(asked.store)) if search.filter else staff(asked.store)
    keys = sorted(map(attrgetter("key"), entries))
    if not search.filter or is_settled_by_index(search.filter.ast):
        return [dump(user, search) for user in _read(asked, keys[page])], len(keys)
    if len(keys) > MOST_JUDGED:
        raise TooManyException(detail="too many users may match. Add a test of userName, externalId, a name or emails.")
    found = [user for user in _read(asked, keys) if search.filter.match(user)]
    return [dump(user, search) for user in found[page]], len(found)


@router.get("")
def scim_list_users(asked: Asked) -> Response:
    return scim_search_users(asked, dict(asked.request.query_params))


@router.post("/.search")
def scim_search_users(asked: Asked, payload: Payload) -> Response:
    search = parse_search(User, payload)
    return listing(*find_users(asked, search, page_of(search)), search.start_index)


@router.post("")
def scim_add_user(asked: Asked, payload: Payload) -> Response:
    user, projection = parse(User, payload, Context.RESOURCE_CREATION_REQUEST), asked.projection
    member = users.add_user(asked.store, asked.actor.name, _profile(user), active=user.active is not False)
    return answer(dump(_user(asked, member), projection), 201, {"Location": asked.location("User", member.uid)})


@router.get("/{uid}")
def scim_get_user(asked: Asked, uid: str) -> Response:
    return answer(dump(_user(asked, users.get_user(asked.store, uid)), asked.projection))


@router.put("/{uid}")
def scim_replace_user(asked: Asked, uid: str, payload: Payload) -> Response:
    held = _user(asked, users.get_user(asked.store, uid))
    user = parse(User, payload, Context.RESOURCE_REPLACEMENT_REQUEST)
    user.active = held.active if user.active is None else user.active
    return _update(asked, held, user)


@router.patch("/{uid}")
def scim_patch_user(asked: Asked, uid: str, payload: Payload) -> Response:
    held = _user(asked, users.get_user(asked.store, uid))
    user = held.model_copy(deep=True)
    parse(PatchOp[User], payload, Context.RESOURCE_PATCH_REQUEST).patch(user, POLICY)
    return _update(asked, held, user)


@router.delete("/{uid}", status_code=204)
def scim_erase_user(asked: Asked, uid: str) -> None:
    people.erase(asked.store, asked.actor.name, users.get_user(asked.store, uid).person)


def _update(asked: Exchange, held: User, user: User) -> Response:
    """Only what differs is written, so that it undoes no other request that was made meanwhile."""
    before, after, projection = _profile(held), _profile(user), asked.projection
    changes = {name: after.get(name) for name in _IN_PROFILE if after.get(name) != before.get(name)}
    if (held.active is None) != (user.active is None):  # With `active` removed, a suspension stays as it is.
        changes["lacksActive"] = user.active is None
    active = None if user.active == held.active else user.active
    member = users.update_user(asked.store, asked.actor.name, str(held.id), changes, active=active)
    return answer(dump(_user(asked, member), projection))


def _read(asked: Exchange, keys: list[int]) -> list[User]:
    return [_user(asked, member) for member in sorted(People(asked.store).with_keys(keys), key=attrgetter("key"))]


def _profile(user: User) -> Json:
    return {name: value for name, value in user.model_dump().items() if name in _IN_PROFILE}


def _user(asked: Exchange, member: Member) -> User:
    """`active` tells only of the provider's own suspension. If it showed an admin's, the provider would send none."""
    profile = users.profile_of(member)
    active = None if profile.pop("lacksActive", False) else not member.deactivations
    groups = [{"value": group_id(name), "display": name} for name in member.access]
    known = {"id": member.uid, "active": active, "groups": groups, "meta": asked.meta("User", member.uid)}
    return User.model_validate(profile | known)
