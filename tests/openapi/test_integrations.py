"""schemathesis on the integrations' settings, in the application alone: with no dispatcher, no host is ever called."""

import os
import socket
import subprocess
import threading

import uvicorn

from device.hub.app import make_app
from device.site import Site
from tests.console.hub import Hub
from tests.end_to_end.rig import FACEGATE

HOOKS = """
import hypothesis.strategies, pathlib, schemathesis
schemathesis.openapi.format("pem", hypothesis.strategies.just(pathlib.Path({authority!r}).read_text()))
"""
SETTINGS = r"^/api/v1/integrations/(mqtt|email|webhooks|webhooks/\{webhook\})$"  # and not the tests, which do call


def test_settings_do_as_their_description_says(tmp_path):
    with Hub() as hub, socket.create_server(("127.0.0.1", 0)) as listener:
        hub.kill_hub()
        server = uvicorn.Server(
            uvicorn.Config(make_app(Site.open(hub.hub.site), None), lifespan="off", log_config=None)
        )
        (serving := threading.Thread(target=server.run, args=[[listener]])).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api/v1/openapi.json"
        command = [FACEGATE.with_name("schemathesis"), "run", url, "--include-path-regex", SETTINGS]
        command += ["--header", f"Authorization: Bearer {hub.tokens['owner']}", "--max-examples", "25", "--seed", "1"]
        (tmp_path / "hooks.py").write_text(HOOKS.format(authority=str(hub.hub.site / "hub.pem")))
        status = subprocess.run(command, cwd=tmp_path, env=os.environ | {"SCHEMATHESIS_HOOKS": "hooks"}).returncode
        server.should_exit = True
        serving.join()
    assert status == 0
