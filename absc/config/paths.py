"""Where the package's own files, the corpora and the caches live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds these folders inside the package, and a checkout beside it.
_HOME = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent
CONFIGS = _HOME / "configs"
BUNDLED = _HOME / "data"


def cache_dir() -> Path:
    return Path(
        os.environ.get("ABSC_CACHE_DIR") or platformdirs.user_cache_dir("absc")
    ).expanduser()


def data_dir() -> Path:
    return Path(os.environ.get("ABSC_DATA_DIR") or cache_dir() / "data").expanduser()
