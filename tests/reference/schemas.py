"""JSON Schema in a few words."""

import json
from functools import reduce

from tests.reference.markdown import code


def resolved(schema, root):
    if "$ref" not in schema:
        return schema
    target = reduce(dict.get, schema["$ref"].split("/")[1:], root)
    return target | {key: value for key, value in schema.items() if key != "$ref"}


def allowed(schema):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(allowed, choices))
    if "enum" in schema or "const" in schema:
        return code(*(json.dumps(value).strip('"') for value in schema.get("enum") or [schema["const"]]))
    if schema.get("type") == "array":
        return f"list of {allowed(schema.get('items', {}))}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map of {allowed(values)}"
    bounds = [
        words.format(f"{schema[key]:,}".removesuffix(".0"))
        for key, words in {
            "minimum": "from {}",
            "exclusiveMinimum": "over {}",
            "maximum": "up to {}",
            "maxLength": "up to {} long",
        }.items()
        if key in schema
    ]
    return " ".join([schema.get("format") or schema.get("type", "any"), *bounds])
