"""What landmarks may be found from. It is apart from the search, so that --help need not load the recogniser."""

from typing import Literal

# "both" is the gate's. The others are the dissertation's searches, which have only the mean face to start from.
Cues = Literal["both", "jets", "range", "portrait"]
