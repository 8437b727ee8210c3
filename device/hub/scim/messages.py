"""Reading SCIM's requests, and writing its answers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Body, Depends, Request, Response
from pydantic import ValidationError
from scim2_models import (
    BaseModel,
    Context,
    Error,
    InvalidFilterException,
    ListResponse,
    Meta,
    Resource,
    ResponseParameters,
    SCIMException,
    SearchRequest,
)

from device.hub.errors import Malformed
from device.hub.guard import SCIM, Manager, OpenStore
from device.hub.scim.schemas import LARGEST_PAGE, POLICY

type Json = dict[str, Any]

Payload = Annotated[Json, Body()]
_LONGEST_FILTER = 1000
_SCIM_TYPES = {400: "invalidValue", 409: "uniqueness"}


@dataclass
class Exchange:
    """One request, and what it is answered from."""

    request: Request
    actor: Manager
    store: OpenStore

    @property
    def projection(self) -> ResponseParameters[Any]:
        """The attributes that are asked for, or not wanted."""
        return parse(ResponseParameters, dict(self.request.query_params))

    def location(self, resource_type: str, resource_id: str) -> str:
        return f"{self.request.base_url}{SCIM[1:]}/{resource_type}s/{resource_id}"

    def meta(self, resource_type: str, resource_id: str) -> Meta:
        return Meta(resource_type=resource_type, location=self.location(resource_type, resource_id))


Asked = Annotated[Exchange, Depends()]


def parse[Model: BaseModel](model: type[Model], payload: object, context: Context = Context.DEFAULT) -> Model:
    try:
        return model.model_validate(payload, scim_ctx=context, scim_policy=POLICY)
    except ValidationError as invalid:
        raise SCIMException.from_error(Error.from_validation_errors(invalid)[0]) from None


def parse_search(model: Any, payload: Json) -> SearchRequest[Any]:
    if any(name.lower() == "filter" and len(str(text)) > _LONGEST_FILTER for name, text in payload.items()):
        raise InvalidFilterException(detail=f"a filter is at most {_LONGEST_FILTER:,} characters.")
    return parse(SearchRequest[model], payload)


def page_of(search: SearchRequest[Any]) -> slice:
    start = (search.start_index or 1) - 1
    return slice(start, start + min(LARGEST_PAGE if search.count is None else search.count, LARGEST_PAGE))


def dump(resource: Resource[Any], projection: ResponseParameters[Any] | None = None) -> Json:
    return resource.model_dump(scim_ctx=Context.RESOURCE_QUERY_RESPONSE, response_parameters=projection)


def answer(content: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(content), status, headers, media_type="application/scim+json")


def listing(resources: Sequence[Json], total: int, start_index: int | None = None) -> Response:
    counts = {"totalResults": total, "startIndex": start_index or 1, "itemsPerPage": len(resources)}
    return answer({"schemas": [ListResponse.__schema__], **counts, "Resources": resources})


def refusal(error: Exception, status: int, words: str, headers: Mapping[str, str] | None) -> Response:
    """The status and the words are for an error that is not SCIM's own."""
    if isinstance(error, SCIMException):
        told = error.to_error()
    else:
        scim_type = "invalidSyntax" if isinstance(error, Malformed) else _SCIM_TYPES.get(status)
        told = Error(status=status, scim_type=scim_type, detail=words)
    return answer(told.model_dump(), told.status or 400, headers)
