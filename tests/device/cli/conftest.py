import io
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


@pytest.fixture
def passphrase():
    return "correct horse battery staple"


@pytest.fixture
def sealed(facegate, passphrase, tmp_path, monkeypatch):
    """Runs a command that needs the passphrase. Keys are cheap to derive."""
    monkeypatch.setattr("device.admin.archives.sealing.MEMORY_MIB", 1)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    (tmp_path / "passphrase").write_text(f"{passphrase}\r\n", encoding="utf-8-sig")
    return lambda *arguments, status=0: facegate(
        *arguments, "--passphrase-file", tmp_path / "passphrase", status=status
    )
