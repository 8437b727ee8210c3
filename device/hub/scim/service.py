"""What the service says of itself, and the search of all that it holds."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Response
from scim2_models import Meta, Resource

from device.hub.scim import groups, users
from device.hub.scim.messages import Asked, Exchange, Json, Payload, answer, dump, listing, page_of, parse_search
from device.hub.scim.schemas import CONFIG, PROVIDER, Group, User
from device.site.errors import Forbidden, NotFound

router = APIRouter()
router.include_router(users.router)
router.include_router(groups.router)


@router.post("/.search", max_body_size=32_000)
def scim_search(asked: Asked, payload: Payload) -> Response:
    """Users, and then groups."""
    search = parse_search(User | Group, payload)
    page = page_of(search)
    found_users, user_count = users.find_users(asked, search, page)
    rest = slice(max(page.start - user_count, 0), max(page.stop - user_count, 0))
    found_groups, group_count = groups.find_groups(asked, search, rest)
    return listing(found_users + found_groups, user_count + group_count, search.start_index)


@router.get("/ServiceProviderConfig")
def scim_config(asked: Asked) -> Response:
    meta = Meta(resource_type="ServiceProviderConfig", location=str(asked.request.url.replace(query="")))
    return answer(dump(CONFIG.model_copy(update={"meta": meta})))


@router.get("/Schemas")
def scim_schemas(asked: Asked) -> Response:
    return _all(asked, PROVIDER.schemas)


@router.get("/Schemas/{name}")
def scim_schema(asked: Asked, name: str) -> Response:
    return _one(asked, PROVIDER.schemas, name)


@router.get("/ResourceTypes")
def scim_resource_types(asked: Asked) -> Response:
    return _all(asked, PROVIDER.resource_types)


@router.get("/ResourceTypes/{name}")
def scim_resource_type(asked: Asked, name: str) -> Response:
    return _one(asked, PROVIDER.resource_types, name)


def _all(asked: Exchange, resources: Sequence[Resource[Any]]) -> Response:
    if "filter" in asked.request.query_params:
        raise Forbidden("this list cannot be filtered.")  # as RFC 7644 asks, in section 4
    return listing([_located(asked, each) for each in resources], len(resources))


def _one(asked: Exchange, resources: Sequence[Resource[Any]], name: str) -> Response:
    for each in resources:
        if each.id == name:
            return answer(_located(asked, each))
    raise NotFound("there is no such schema or resource type.")


def _located(asked: Exchange, resource: Resource[Any]) -> Json:
    return dump(resource.model_copy(update={"meta": asked.meta(type(resource).__name__, str(resource.id))}))
