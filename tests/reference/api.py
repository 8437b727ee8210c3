"""The hub's API, from its OpenAPI description and the role that each route asks for."""

from collections import defaultdict

from fastapi.routing import iter_route_contexts

from device.hub.app import describe
from device.hub.guard import LeastRole
from tests.reference.markdown import code, table
from tests.reference.schemas import allowed


def page():
    app = describe()
    document = app.openapi()
    roles = {
        route.name: needed.call.role
        for route in iter_route_contexts(app.routes)
        if hasattr(route, "dependant")
        for needed in route.dependant.dependencies
        if isinstance(needed.call, LeastRole)
    }
    topics = defaultdict(list)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            topics[operation["tags"][0]] += described(
                f"{method.upper()} {path}", operation, roles[operation["operationId"]]
            )
    yield "# API"
    yield f"The hub serves this as OpenAPI at `{app.openapi_url}`."
    for topic, paragraphs in topics.items():
        yield f"## {topic}"
        yield from paragraphs
    yield "## Objects"
    for name, schema in document["components"]["schemas"].items():
        yield f"### {name}"
        if "description" in schema:
            yield schema["description"]
        fields = schema.get("properties")
        yield fields_table("Field", fields, schema.get("required", ())) if fields else allowed(schema)


def described(request, operation, role):
    yield f"### {request}"
    if "description" in operation:
        yield operation["description"]
    answers = [
        f"{status} {content(answer)}".strip() for status, answer in operation["responses"].items() if status < "400"
    ]
    body = content(operation.get("requestBody", {}))
    yield f"Least role: `{role}`. " + (f"Takes {body}. " if body else "") + f"Returns {', or '.join(answers)}."
    if parameters := [each for each in operation.get("parameters", ()) if each["in"] != "path"]:
        required = [each["name"] for each in parameters if each.get("required")]
        yield fields_table("Parameter", {each["name"]: each["schema"] for each in parameters}, required)


def content(message):
    return " or ".join(
        allowed(body.get("schema", {})) if kind == "application/json" else code(kind)
        for kind, body in message.get("content", {}).items()
    )


def fields_table(heading, fields, required):
    return table(
        [heading, "Values", "Meaning"],
        [
            [code(name) + ("" if name in required else " (optional)"), allowed(field), field.get("description", "")]
            for name, field in fields.items()
        ],
    )
