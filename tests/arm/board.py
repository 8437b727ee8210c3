"""Debian 13 for aarch64, unpacked and run under Debian 13's qemu-user. Debian 12's crashes in onnxruntime."""

import os
import shlex
import shutil
import ssl
import subprocess

from tests.boot import debian

PACKAGES = "base-files,dash,coreutils,ca-certificates,g++"
CPU = "cortex-a76"  # a Raspberry Pi 5's
TRUSTED = "/etc/ssl/certs/ca-certificates.crt"


def _unpacked(kind, architecture, packages):
    """No package's scripts are run: under emulation they would take many minutes."""
    options = ["--variant=extract", f"--architectures={architecture}", f"--include={packages}", debian.LAGGING_MIRROR]
    return debian.kept(
        kind, " ".join(options), lambda root: subprocess.run(["mmdebstrap", *options, "trixie", root], check=True)
    )


class Board:
    """It sees `folder` as /mnt, and works there. What is installed on it is kept for the next time."""

    def __init__(self, folder):
        self.folder = folder
        qemu, root = _unpacked("qemu", "amd64", "qemu-user"), _unpacked("board", "arm64", PACKAGES)
        if not (python := root / "opt/python").exists():
            fetch = ["--channel", "conda-forge", "--platform", "linux-aarch64", "--no-pyc", "python=3.14"]
            places = ["--prefix", python, "--relocate-prefix", "/opt/python"]
            subprocess.run(["micromamba", "create", "--yes", "--quiet", *places, *fetch], check=True)
        (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
        shutil.copy(ssl.get_default_verify_paths().cafile, f"{root}{TRUSTED}")
        shutil.copy("/etc/resolv.conf", root / "etc")
        rule = (qemu / "usr/share/qemu/binfmt.d/qemu-aarch64.conf").read_text().replace(":/usr/", f":{qemu}/usr/")
        # Since Linux 6.7 a user namespace can have a binfmt_misc of its own, so the machine's is left as it is.
        self._entry = f"""
            cd {shlex.quote(str(root))}
            mkdir -p mnt run/binfmt
            mount -t binfmt_misc none run/binfmt
            printf %s {shlex.quote(rule)} >run/binfmt/register
            for each in dev proc sys; do mount --rbind /$each $each; done
            mount --bind {shlex.quote(str(folder))} mnt
            exec unshare --root . --wd /mnt sh -ec "$0"
        """

    def run(self, script):
        """What a script prints."""
        environment = {name: os.environ[name] for name in ("PIP_INDEX_URL", "https_proxy") if name in os.environ}
        environment |= {"PATH": "/opt/facegate/bin:/usr/bin", "LANG": "C.UTF-8", "QEMU_CPU": CPU, "PIP_CERT": TRUSTED}
        command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", self._entry, script]
        return subprocess.check_output(command, env=environment, stdin=subprocess.DEVNULL, text=True)
