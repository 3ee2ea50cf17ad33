"""Public files: found under the data folder, or downloaded from their pinned homes."""

import csv
import logging
import time
from collections.abc import Callable
from functools import partial
from http.client import responses
from pathlib import Path

from tqdm import tqdm

from absc import paths
from trees.errors import InputError
from trees.io.storage import file_sha256

GITHUB = "https://raw.githubusercontent.com"
_CONNECT_SECONDS, _READ_SECONDS = 5, 30
_RETRY_AFTER_SECONDS = (1, 3)
log = logging.getLogger(__name__)


def sources() -> list[dict[str, str]]:
    """The home, checksum and licence of each public file."""
    with (paths.BUNDLED / "sources.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def fetch(name: str) -> Path:
    """The verified file, or folder of files, that `sources.tsv` lists under `name`."""
    rows = [row for row in sources() if name in (row["file"], row["file"].rpartition("/")[0])]
    if not rows:
        raise InputError(f"{name!r} is not a public file that absc knows. Use data=custom.")
    is_one = len(rows) == 1
    for row in tqdm(rows, name, unit=" files", delay=1, disable=is_one):
        url = f"{GITHUB}/{row['github_repository']}/{row['commit']}/{row['path']}"
        download(url, paths.data_dir() / row["file"], row["sha256"], progress=is_one)
    return paths.data_dir() / name


def download(
    url: str,
    target: Path,
    sha256: str,
    progress: bool = True,
) -> Path:
    """Make sure that `target` exists with that hash. A file that is there is never replaced."""
    if target.exists():
        if file_sha256(target) != sha256:
            raise InputError(
                f"{target} is not the published file: its SHA-256 should be {sha256}. Move it "
                f"away to download {url}, or name it in a setting as a file of your own."
            )
        return target

    import pooch

    if progress:
        log.info("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    get = pooch.HTTPDownloader(progress, 2**16, timeout=(_CONNECT_SECONDS, _READ_SECONDS))

    try:
        pooch.retrieve(url, sha256, target.name, target.parent, downloader=partial(_retry, get))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot download {url} ({_cause(error)}). Fetch it another way and put it at "
            f"{target}, or point ABSC_DATA_DIR to a folder that has it."
        ) from error
    return target


def _retry(get: Callable[..., None], *arguments: object) -> None:
    """pooch's own retries would also wait on a 404, and fetch a wrong file three times."""
    for seconds in _RETRY_AFTER_SECONDS:
        try:
            return get(*arguments)
        except OSError as error:
            status = _status(error)
            is_local = not hasattr(error, "response")  # Such as a full disk.
            if is_local or (status and status < 500 and status not in (408, 429)):
                raise
            log.warning("The download failed (%s). Trying again in %d s.", _cause(error), seconds)
            time.sleep(seconds)
    return get(*arguments)


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _cause(error: Exception) -> str:
    if status := _status(error):
        return f"HTTP {status} {responses.get(status, '')}".strip()
    if isinstance(error, OSError):
        return error.strerror or type(error).__name__
    return "wrong SHA-256"
