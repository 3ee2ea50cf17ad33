"""Where the package's own files, the corpora and the caches live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
_IS_WHEEL = (_PACKAGE / "configs").is_dir()  # A checkout has these folders beside the package.
CONFIGS = (_PACKAGE if _IS_WHEEL else _PACKAGE.parent) / "configs"
BUNDLED = _PACKAGE / "bundled" if _IS_WHEEL else _PACKAGE.parent / "data"


def cache_dir() -> Path:
    return Path(
        os.environ.get("ABSC_CACHE_DIR") or platformdirs.user_cache_dir("absc")
    ).expanduser()


def data_dir() -> Path:
    return Path(os.environ.get("ABSC_DATA_DIR") or cache_dir() / "data").expanduser()
