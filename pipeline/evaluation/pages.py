"""HTML pages that need nothing beside them."""

import base64

import jinja2


def render_page(template: str, **values: object) -> str:
    """Every value is escaped."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("pipeline.evaluation", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return templates.get_template(template).render(values)


def data_url(content: bytes | memoryview, media_type: str = "image/svg+xml") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
