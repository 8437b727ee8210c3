"""A textured OBJ whose picture is known: a ramp 200 mm wide and 150 high, red above blue, nearer on the right."""

import numpy as np

from pipeline.captures.images import encode_png

RAMP = """\
# Faces: 1
mtllib ramp.mtl
v 0 0 0
v 200 0 40
v 200 150 40
v 0 150 0
vt 0 0
vt 1 0
vt 1 1
vt 0 1
usemtl skin
f 1/1 2/2 3/3 4/4
"""
TEXTURE = np.repeat(np.array([[[255, 0, 0]] * 8, [[0, 0, 255]] * 8], np.uint8), 4, axis=0)
RAMP_FILES = {"ramp.obj": RAMP.encode(), "ramp.mtl": b"newmtl skin\nmap_Kd skin.png\n", "skin.png": encode_png(TEXTURE)}
