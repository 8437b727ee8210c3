import json
import sys
from types import SimpleNamespace

import pytest

from device import cli


@pytest.fixture
def facegate(site, monkeypatch, capsys, caplog):
    """Runs a command on the site, in this process."""
    monkeypatch.setenv("FACEGATE_SITE", str(site.root))
    monkeypatch.setattr(cli, "print_logs", lambda: None)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["facegate", *map(str, arguments)])
        caplog.clear()
        with pytest.raises(SystemExit) as ended:
            cli.main()
        output, errors = capsys.readouterr()
        assert ended.value.code == status, output + errors + caplog.text
        return SimpleNamespace(out=output, err=errors + caplog.text, json=lambda: json.loads(output))

    return run
