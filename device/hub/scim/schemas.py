"""What is kept of a user and a group. The rest, such as titles and addresses, is dropped."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints
from scim2_models import (
    URN,
    AuthenticationScheme,
    Bulk,
    CaseExact,
    ChangePassword,
    ComplexAttribute,
    ETag,
    Filter,
    Mutability,
    Name,
    Patch,
    Reference,
    Required,
    Resource,
    ScimPolicy,
    ScimProvider,
    ServiceProviderConfig,
    Sort,
    Uniqueness,
)

LARGEST_PAGE = 200
_LABEL = StringConstraints(min_length=1, max_length=256)

# Each of these is something that Microsoft Entra sends.
POLICY = ScimPolicy(
    unknown=ScimPolicy.Unknown.ignore,
    remove_value_as_filter=ScimPolicy.RemoveValue.apply,
    unmatched_path_filter=ScimPolicy.UnmatchedPathFilter.create,
)


class Email(ComplexAttribute):
    value: str | None = None  # Nothing is sent to it, so one such as ada@corp.local will do.
    type: str | None = Field(None, examples=["work", "home", "other"])
    primary: bool | None = None


class Membership(ComplexAttribute):
    value: Annotated[str | None, Mutability.read_only, CaseExact.true] = None
    display: Annotated[str | None, Mutability.read_only] = None


class User(Resource[Any]):
    """A person. Someone new waits to be enrolled."""

    __schema__ = URN("urn:ietf:params:scim:schemas:core:2.0:User")

    user_name: Annotated[str | None, _LABEL, Uniqueness.server, Required.true] = None
    name: Name | None = None
    display_name: str | None = None
    emails: list[Email] | None = Field(None, max_length=20)
    active: bool | None = None
    groups: Annotated[list[Membership] | None, Mutability.read_only] = None


class GroupMember(ComplexAttribute):
    value: Annotated[str | None, Mutability.immutable, CaseExact.true] = None
    ref: Annotated[Reference[User] | None, Mutability.immutable] = Field(default=None, alias="$ref")


class Group(Resource[Any]):
    """An access group. A new one opens nothing until an admin gives it gates."""

    __schema__ = URN("urn:ietf:params:scim:schemas:core:2.0:Group")

    display_name: Annotated[str | None, _LABEL, Uniqueness.server, Required.true] = None
    members: list[GroupMember] | None = None


_TOKEN = AuthenticationScheme(
    type=AuthenticationScheme.Type.oauthbearertoken, name="Bearer token", description="A manager's token."
)
CONFIG = ServiceProviderConfig(
    patch=Patch(supported=True),
    filter=Filter(supported=True, max_results=LARGEST_PAGE),
    bulk=Bulk(supported=False, max_operations=0, max_payload_size=0),
    change_password=ChangePassword(supported=False),
    sort=Sort(supported=False),
    etag=ETag(supported=False),
    authentication_schemes=[_TOKEN],
)
PROVIDER = ScimProvider([User, Group], config=CONFIG, policy=POLICY)
