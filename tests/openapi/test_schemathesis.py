"""schemathesis, with all its checks, against a real hub."""

import subprocess

from tests.console.hub import Hub
from tests.end_to_end.rig import FACEGATE

# The hub would connect to whatever host these were sent, or write in whatever folder.
REACHING_OUT = "^/api/v1/(integrations|backups)"


def test_api_does_as_its_description_says(tmp_path):
    with Hub() as hub:
        hub.enrol("ada", 1)
        command = [FACEGATE.with_name("schemathesis"), "run", f"{hub.url}/api/v1/openapi.json"]
        command += [
            "--tls-verify",
            hub.hub.site / "hub.pem",
            "--header",
            f"Authorization: Bearer {hub.tokens['owner']}",
        ]
        command += ["--exclude-path-regex", REACHING_OUT, "--max-examples", "25", "--seed", "1"]
        command += ["--exclude-operation-id", "remove_token"]  # It would remove its own, and test nothing after.
        assert subprocess.run(command, cwd=tmp_path).returncode == 0
        assert "Traceback" not in hub.hub.log.read_text()
