"""Finding the users that a filter matches. The index of names leaves a few, and scim2-models judges those."""

from collections.abc import Iterator
from itertools import chain

from scim2_models import InvalidFilterException
from scim2_models.path import (
    CompareOperator,
    Comparison,
    FilterNode,
    LogicalExpr,
    LogicalOperator,
    Not,
    Present,
    ValuePath,
)

from device.admin.search import Indexed, folded

# Each value is a line of the index.
_SOUGHT = {
    CompareOperator.eq: "\n{}\n",
    CompareOperator.sw: "\n{}",
    CompareOperator.ew: "{}\n",
    CompareOperator.co: "{}",
}


def candidates(node: FilterNode, entries: list[Indexed], within: str | None = None) -> list[Indexed]:
    """Everyone whom it matches, and perhaps others."""
    match node:
        case LogicalExpr(op=LogicalOperator.and_):
            for term in node.terms:
                entries = candidates(term, entries, within)
        case LogicalExpr():
            found = chain.from_iterable(candidates(term, entries, within) for term in node.terms)
            return list({entry.key: entry for entry in found}.values())
        case ValuePath():
            return candidates(node.val_filter, entries, node.attr_path.attr)
        case Comparison():
            return _compared(node, (within or node.attr_path.attr).lower(), entries)
    return entries


def is_settled_by_index(node: FilterNode) -> bool:
    """Whether all its candidates match, however many they are."""
    return isinstance(node, Comparison) and _asks_if_active(node)


def members_named(node: FilterNode, *, within: bool = False) -> Iterator[str]:
    """The ids that a filter compares a group's members with, so that it can be judged without all the others."""
    match node:
        case LogicalExpr():
            for term in node.terms:
                yield from members_named(term, within=within)
        case Not() if not within:
            yield from members_named(node.expr)
        case Comparison() | Present() | ValuePath() if not within and node.attr_path.attr.lower() != "members":
            return
        case ValuePath():
            yield from members_named(node.val_filter, within=True)
        case Comparison(op=CompareOperator.eq, value=str(uid)):
            yield uid
        case _:
            raise InvalidFilterException(detail='members are chosen by their ids, as in members[value eq "ID"].')


def _compared(node: Comparison, attribute: str, entries: list[Indexed]) -> list[Indexed]:
    if _asks_if_active(node):
        return [entry for entry in entries if entry.deactivated != node.value]
    if not isinstance(node.value, str) or node.op not in _SOUGHT:
        return entries
    if attribute in ("username", "externalid", "displayname", "name", "emails"):
        sought = _SOUGHT[node.op].format(folded(node.value))
        return [entry for entry in entries if sought in (entry.profile or f"\n{entry.text}")]
    if attribute == "id" and node.op == CompareOperator.eq:
        return [entry for entry in entries if entry.uid == node.value]
    return entries


def _asks_if_active(node: Comparison) -> bool:
    return node.attr_path.attr.lower() == "active" and node.op == CompareOperator.eq and isinstance(node.value, bool)
