"""Runs facegate as another user: as_user.py UID GID,GID ARGUMENT...

The program is loaded first, as root, since Python itself may lie where that user cannot go.
"""

import importlib
import os
import sys

from PIL import Image

from device.cli import app, main

for path in app.COMMANDS:
    app.build(path)
importlib.import_module("device.daemon.loop")
Image.preinit()

uid, gids, sys.argv[1:] = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
os.setgroups([int(gid) for gid in gids.split(",")])
os.setgid(uid)
os.setuid(uid)
main()
