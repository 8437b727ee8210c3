"""Where the data that ships with the program lies."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout keeps them at its top.
_ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parent

MODELS = _ROOT / "models"
CONFIG = _ROOT / "config"
SYSTEMD = _ROOT / "systemd"
