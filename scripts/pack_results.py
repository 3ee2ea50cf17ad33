"""Move result files between results/results.zip and a folder of runs.

Jobs need their results as files in order to skip themselves, and git keeps only the archive. So
scripts/reproduce.sh and scripts/study.sh unpack it before their work, and pack it afterwards.
"""

import argparse
import zipfile
from pathlib import Path

from trees.io.storage import atomic_path

ARCHIVE = Path(__file__).resolve().parent.parent / "results" / "results.zip"
_EARLIEST_ZIP_DATE = (1980, 1, 1, 0, 0, 0)
_UNIX = 3


def unpack(archive: Path, folder: Path) -> None:
    """Write the archived results that `folder` lacks. One that is there may be newer, and stays."""
    with zipfile.ZipFile(archive) as results:
        missing = [name for name in results.namelist() if not (folder / name).exists()]
        results.extractall(folder, missing)


def pack(archive: Path, folder: Path) -> None:
    """Add each result.json below `folder` to the archive, which keeps those that it has besides."""
    archived = {}
    if archive.exists():
        with zipfile.ZipFile(archive) as results:
            archived = {name: results.read(name) for name in results.namelist()}
    contents = dict(archived)
    for path in folder.rglob("result.json"):
        name = path.relative_to(folder)
        if not any(part.startswith(".") for part in name.parts):  # As in .replaced/.
            contents[name.as_posix()] = path.read_bytes()
    if contents == archived:
        return

    # Sorted names and fixed metadata give the same archive for the same results.
    with atomic_path(archive) as scratch, zipfile.ZipFile(scratch, "w") as results:
        for member, content in sorted(contents.items()):
            entry = zipfile.ZipInfo(member, _EARLIEST_ZIP_DATE)
            entry.create_system = _UNIX
            entry.external_attr = 0o100644 << 16
            results.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=9)


if __name__ == "__main__":
    actions = {"pack": pack, "unpack": unpack}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--archive", type=Path, default=ARCHIVE)
    arguments = parser.parse_args()
    actions[arguments.action](arguments.archive, arguments.folder)
