"""The gate's own metrics, from what it serves."""

import re

from device.daemon.metrics import Metrics
from tests.reference.markdown import code, table


def page():
    served = re.findall(r"# HELP (facegate_\w+)(?<!_created) (.*)\n# TYPE \w+ (\w+)", Metrics().text())
    yield "# Metrics"
    yield table(["Metric", "Type", "Meaning"], [[code(name), kind, meaning] for name, meaning, kind in served])
