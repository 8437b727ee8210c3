"""Debian 13 in a container, booted under its own systemd. What a test changes there is lost when it halts."""

import fcntl
import hashlib
import os
import ssl
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "facegate-boot-test")
PACKAGES = [
    *(
        "systemd-sysv",
        "dbus",
        "libpam-systemd",
        "login",
        "passwd",
        "procps",
        "udev",
        "sudo",
    ),  # as on any installed Debian
    *("python3-venv", "python3-dev", "g++", "make"),  # as the README asks
    *("cage", "chromium", "fonts-noto-core"),  # as the kiosk's page of the manual asks
    "postgresql",  # for a hub
    "grim",  # takes screenshots
]
EXTRAS = "postgres"
LAGGING_MIRROR = '--aptopt=Acquire::Check-Valid-Until "false"'
# Only a failing test waits this long.
PATIENCE_S = 90
_ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}


@contextmanager
def locked_cache():
    """Two containers at once would also share a control group."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def kept(kind, recipe, make):
    """A folder that is made again only when its recipe changes."""
    folder = CACHE / f"{kind}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if not folder.exists():
        for stale in CACHE.glob(f"{kind}-*"):
            subprocess.run(["rm", "-rf", "--one-file-system", stale], check=True)
        (draft := CACHE / f"{kind}-draft").mkdir()
        make(draft)
        draft.rename(folder)
    return folder


def system():
    options = ["--variant=apt", "--dpkgopt=force-unsafe-io", f"--include={','.join(PACKAGES)}", LAGGING_MIRROR]
    return kept("system", " ".join(options), lambda root: _check(["mmdebstrap", *options, "trixie", root]))


def wheels(root, checkouts):
    """All that pip needs for each checkout, fetched and compiled beforehand: the booted system has no network."""

    def fetch(folder):
        pip = "/tmp/builder/bin/pip wheel --wheel-dir /mnt/wheels"
        script = ["python3 -m venv /tmp/builder", f"{pip} hatchling"]
        script += [f"{pip} --constraint /mnt/{name}/constraints.txt '/mnt/{name}[{EXTRAS}]'" for name in checkouts]
        script.append("rm /mnt/wheels/facegate-*")
        (downloads := CACHE / "pip").mkdir(exist_ok=True)
        trust = f"--bind-ro={ssl.get_default_verify_paths().cafile}:/mnt/trusted.pem", "-EPIP_CERT=/mnt/trusted.pem"
        index = [f"-E{name}={os.environ[name]}" for name in ("PIP_INDEX_URL", "https_proxy") if name in os.environ]
        shared = f"--bind={folder}:/mnt/wheels", f"--bind={downloads}:/root/.cache/pip", "--resolv-conf=replace-host"
        _check([*_container(root, checkouts), *trust, *index, *shared, "--as-pid2", "sh", "-ec", "\n".join(script)])

    recipe = EXTRAS + "".join((checkout / "constraints.txt").read_text() for checkout in checkouts.values())
    return kept("wheels", recipe, fetch)


def _container(root, mounts):
    return [
        *("env", "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1", "systemd-nspawn", f"--directory={root}"),
        *("--machine=gate", "--volatile=overlay", "--console=pipe", "--register=no", "--link-journal=no"),
        *([] if Path("/run/systemd/system").is_dir() else ["--keep-unit"]),  # No systemd here could give it a scope.
        *(f"--bind-ro={folder}:/mnt/{name}" for name, folder in mounts.items()),
    ]


def _check(command):
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL)


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.2)
    return value


class Debian:
    def __init__(self, init_pid):
        self._entry = ["nsenter", f"--target={init_pid}", "--all"]

    def start(self, script, **streams):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE} | streams
        return subprocess.Popen([*self._entry, "bash", "-euc", script], env=_ENVIRONMENT, **streams)

    def run(self, script, check=True):
        """What a script prints, as root."""
        process = self.start(script, stderr=subprocess.PIPE, text=True)
        output, errors = process.communicate(timeout=3 * PATIENCE_S)
        assert process.returncode == 0 or not check, f"{script}\nended with {process.returncode}:\n{output}{errors}"
        return output.strip()

    def unit(self, name, field):
        return self.run(f"systemctl show {name} --value --property {field}")


@contextmanager
def booted(root, mounts):
    """Each of the mounts is a folder of this machine, to be read under /mnt."""
    command = [*_container(root, mounts), "--boot", "--private-network", "--resolv-conf=off"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as container:

        def init_pid():
            assert container.poll() is None, "Debian did not boot"
            children = Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text().split()
            return next((pid for pid in children if Path(f"/proc/{pid}/root/run/systemd/private").exists()), None)

        try:
            debian = Debian(until(init_pid))
            debian.run("systemctl is-system-running --wait", check=False)
            yield debian
        finally:
            container.terminate()  # It halts the system in good order.
