"""Public files: found under the data folder, or downloaded from their pinned homes."""

import csv
import logging
from pathlib import Path

from absc.config import paths
from trees.errors import InputError
from trees.io.storage import file_sha256

GITHUB = "https://raw.githubusercontent.com"
_CONNECT_SECONDS, _READ_SECONDS = 5, 30
log = logging.getLogger(__name__)


def fetch(name: str) -> Path:
    """The verified file, or folder of files, that `sources.tsv` lists under `name`."""
    with (paths.BUNDLED / "sources.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    rows = [row for row in rows if name in (row["file"], row["file"].rpartition("/")[0])]
    if not rows:
        raise InputError(f"{name!r} is not a public file that absc knows. Use data=custom.")
    for row in rows:
        url = f"{GITHUB}/{row['github_repository']}/{row['commit']}/{row['path']}"
        download(url, paths.data_dir() / row["file"], row["sha256"])
    return paths.data_dir() / name


def download(url: str, target: Path, sha256: str | None) -> Path:
    """Make sure that `target` exists. A file that is already there is never overwritten."""
    if target.exists():
        if sha256 and file_sha256(target) != sha256:
            raise InputError(
                f"{target} is not the published file: its SHA-256 should be {sha256}. Move it "
                f"away to download {url}, or name it in a setting as a file of your own."
            )
        return target

    import pooch

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(
        progressbar=target.suffix == ".zip", timeout=(_CONNECT_SECONDS, _READ_SECONDS)
    )
    try:
        pooch.retrieve(url, sha256, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = type(error).__name__ if isinstance(error, OSError) else "wrong SHA-256"
        raise InputError(
            f"Cannot download {url} ({cause}). Fetch it another way and put it at {target}, or "
            "point ABSC_DATA_DIR to a folder that has it."
        ) from error
    return target
