"""Files that are too large, in bytes or once they are unpacked. Each must be refused at once, naming the limit."""

import io
import os
import resource
import time
import zlib

from PIL import Image

from tests.end_to_end.rig import FACEGATE, PATIENCE_S, SAMPLES, sample
from tests.meshes import RAMP, RAMP_FILES
from tests.soak.command import Command
from tests.soak.mutating import png_chunk
from tests.soak.sites import copy_of, first_site

CAP_BYTES = 1_000_000_000
LONGEST_MS = 1000
HUGE = 3_000_000_000  # The size of a file that is all holes.


def black_png(width, height, bits=16):
    """Whole and sound, and a thousandth of its unpacked size."""
    row, packer = bytes(1 + width * bits // 8), zlib.compressobj(1)
    data = b"".join(packer.compress(row) for _ in range(height)) + packer.flush()
    header = b"IHDR" + width.to_bytes(4) + height.to_bytes(4) + bytes([bits, 0, 0, 0, 0])
    return b"\x89PNG\r\n\x1a\n" + png_chunk(header) + png_chunk(b"IDAT" + data) + png_chunk(b"IEND")


def jpeg_said_to_be(side):
    Image.new("RGB", (16, 16)).save(file := io.BytesIO(), "JPEG")
    start, size, rest = file.getvalue().partition(b"\x08\x00\x10\x00\x10")
    return start + size[:1] + side.to_bytes(2) * 2 + rest


def laughs(key):
    """Each list holds the one before it nine times."""
    lists = "".join(f"  - &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]\n" for n in range(1, 13))
    return f"{key}:\n  - &l0 [ha]\n{lists}".encode()


def mesh_with(line, times):
    return RAMP.encode() + line * times


def textures(count, image):
    materials = "".join(f"newmtl m{number}\nmap_Kd {number}.png\n" for number in range(count))
    return {"ramp.mtl": materials.encode()} | {f"{number}.png": image for number in range(count)}


# What must be named, and the files that differ from a sound capture's, mesh's or site's.
CASES = {
    "range image of 7 megapixels": ("6 megapixels", lambda: {"x.range.png": black_png(2646, 2646)}),
    "JPEG of 3,600 megapixels": ("25 megapixels", lambda: {"x.portrait.jpg": jpeg_said_to_be(60_000)}),
    "mesh of one polygon with 5 million corners": (
        "400,000 triangles",
        lambda: {"ramp.obj": mesh_with(b" 1/1", 4_900_000).replace(b"4/4\n", b"4/4")},
    ),
    "mesh of 5 million vertices": ("1,000,000 lines", lambda: {"ramp.obj": mesh_with(b"v 1\n", 4_900_000)}),
    "gate.yaml of aliases": ("alias", lambda: {"gate.yaml": laughs("false_accept_rate")}),
    "gate.yaml of 50,000 values": ("1,000 keys", lambda: {"gate.yaml": b"gate: [" + b"a," * 49_000 + b"]"}),
    "camera.yaml nested 50,000 deep": ("20 levels", lambda: {"x.camera.yaml": b"[" * 50_000}),
    "range image of 900 megapixels": ("6 megapixels", lambda: {"x.range.png": black_png(30_000, 30_000)}),
    "range image of 3 GB": ("6 megapixels", lambda: {"x.range.png": HUGE}),
    "portrait of 26 megapixels": ("25 megapixels", lambda: {"x.portrait.jpg": black_png(5100, 5100)}),
    "portrait of 3 GB": ("25 megapixels", lambda: {"x.portrait.jpg": HUGE}),
    "mesh of 3 GB": ("20 MB", lambda: {"ramp.obj": HUGE}),
    "mesh of 21 MB": ("20 MB", lambda: {"ramp.obj": mesh_with(b"v 100 100 100\n", 1_500_000)}),
    "mesh of 900,000 triangles": ("400,000 triangles", lambda: {"ramp.obj": mesh_with(b"f 1/1 2/2 3/3\n", 900_000)}),
    "material file of 19 MB": ("0.1 MB", lambda: {"ramp.mtl": b"newmtl m\nmap_Kd skin.png\n" * 750_000}),
    "texture 40,000 pixels long": ("30,000 pixels", lambda: {"skin.png": black_png(40_000, 1)}),
    "nine textures": ("1 to 8", lambda: textures(9, black_png(8, 8))),
    "texture of 900 megapixels": ("25 megapixels", lambda: {"skin.png": black_png(30_000, 30_000, 1)}),
    "camera.yaml of 3 GB": ("100 kB", lambda: {"x.camera.yaml": HUGE}),
    "camera.yaml of aliases": ("alias", lambda: {"x.camera.yaml": laughs("fx")}),
    "gate.yaml of 3 GB": ("100 kB", lambda: {"gate.yaml": HUGE}),
    "gate.yaml nested 50,000 deep": ("20 levels", lambda: {"gate.yaml": b"a: " + b"{a: " * 24_000}),
}
FULL_SIZE = len(CASES)


def run(size, tally):
    with first_site() as first, copy_of(first) as rig:
        rig.start(("prlimit", f"--as={CAP_BYTES}", FACEGATE))
        for name, (limit, make) in list(CASES.items())[:size]:
            with tally.case(name), copy_of(first) as copy:
                tally.counts["files"] += 1
                files = write(copy, make())
                began_s = time.monotonic()
                ended = Command(copy.site, "identify", copy.folder / "given", first=cap_memory).wait()
                took_ms = round((time.monotonic() - began_s) * 1000)
                tally.counts["slowest, in ms"] = max(tally.counts["slowest, in ms"], took_ms)
                assert limit in ended.expect(2).err, ended.err
                assert took_ms < LONGEST_MS or size < FULL_SIZE, f"it took {took_ms} ms"
                tally.counts["refused"] += 1
                if files and size == FULL_SIZE:
                    spool(rig, files, limit)
                    tally.counts["also by a gate"] += 1
        rig.visit(sample("a"))
        assert rig.admitted == ["ada"]


def cap_memory(_):
    """On what it may write to. A fork's address space is already full of what the trial's threads reserved."""
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def write(rig, changed):
    """Returns the files of the capture or mesh, unless it is gate.yaml that is too large."""
    capture = {f"x{file.name[2:]}": file.read_bytes() for file in SAMPLES.glob("sample-d/00.*")}
    capture["x.camera.yaml"] = (SAMPLES / "camera.yaml").read_bytes()
    sound = capture if changed.keys() <= {*capture, "gate.yaml"} else RAMP_FILES
    (folder := rig.folder / "given").mkdir()
    for name, content in (sound | changed).items():
        path = (rig.site if name == "gate.yaml" else folder) / name
        path.write_bytes(b"#" if content is HUGE else content)
        if content is HUGE:
            os.truncate(path, HUGE)
    return [] if "gate.yaml" in changed else sorted(folder.iterdir())


def spool(rig, files, limit):
    """The spool has a limit of its own, which the largest files meet first."""
    said, deadline_s = rig.log.stat().st_size, time.monotonic() + PATIENCE_S
    for file in files:
        file.rename(rig.spool / file.name)
    while not any(words.encode() in rig.log.read_bytes()[said:] for words in (limit, "500 MB")):
        assert time.monotonic() < deadline_s, rig.log.read_bytes()[said:]
        time.sleep(0.05)
    for file in files:
        (rig.spool / file.name).unlink(missing_ok=True)
