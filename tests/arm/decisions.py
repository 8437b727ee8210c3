"""Run on each processor. Given a site and visits, as JSON, it prints what `facegate identify` makes of each visit."""

import json
import sys
from pathlib import Path

from device.admin.models import judge
from device.admin.people import open_directory
from device.site import Site, current_user

with open_directory(Site.open(Path(sys.argv[1])), current_user()) as store:
    decisions = [judge(store, None, [Path(stem) for stem in visit]) for visit in json.loads(sys.argv[2])]
print(json.dumps([decision.public() | {"score": decision.score} for decision in decisions]))
