"""What the manual gives to those who write their own controller."""

import json
import re
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"
PAGE = (DOCS / "door-protocol.md").read_text()
SCHEMA = json.loads((DOCS / "door-protocol.schema.json").read_text())
SUBSCRIBER, CURVE_LINES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
