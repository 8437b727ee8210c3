"""The keys of gate.yaml and camera.yaml, from the models that read them."""

import json

from device.site.settings import Settings, spell_rate
from pipeline.captures.camera_file import CameraFile
from tests.reference.markdown import code, table
from tests.reference.schemas import allowed, resolved

FILES = {"gate.yaml": Settings, "camera.yaml": CameraFile}


def page():
    yield "# Settings"
    for name, model in FILES.items():
        schema = model.model_json_schema()
        yield f"## {name}"
        yield table(
            ["Key", "Default", "Values", "Meaning"],
            [
                [code(key), default(key, field), allowed(field).removesuffix(" or null"), field["description"]]
                for key, field in keys(schema, schema)
            ],
        )


def keys(section, root, prefix=""):
    for name, field in section["properties"].items():
        if "properties" in (inner := resolved(field, root)):
            yield from keys(inner, root, f"{prefix}{name}.")
        else:
            yield prefix + name, inner


def default(key, field):
    value = spell_rate(field["default"]) if key == "false_accept_rate" else field["default"]
    return "" if value is None else code(json.dumps(value).strip('"'))
