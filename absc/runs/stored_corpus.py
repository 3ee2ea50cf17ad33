"""The corpus of a run that stored no hashes of its sentences, if its files are still here."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from absc.config import paths
from absc.corpora.corpus import Corpus, load_corpus
from absc.corpora.reading import SentimentFile
from absc.runs.result import Result
from trees.errors import InputError
from trees.io.storage import file_sha256


def stored_corpus(run: Result, nearby: Path) -> Corpus | None:
    """The run's splits, read again from unchanged files, which may also lie in `nearby`."""
    data, splits = run["config"]["data"], run["data_hashes"].keys() & {"train", "dev", "test"}
    files = {split: _unchanged_file(run, split, nearby) for split in splits}
    if not all(files.values()):
        return None
    settings = data | {split: str(path) for split, path in files.items()} | {"source": "local"}
    with _quietly():
        return load_corpus(run["config"]["protocol"], **settings)
    return None


def stored_test_texts(run: Result, nearby: Path) -> list[str]:
    """The texts of the file that the run's test set came from, or none if it is not here."""
    data = run["config"]["data"]
    if path := _unchanged_file(run, "test" if data["test"] else "train", nearby):
        with _quietly():
            file = SentimentFile(path, data["skip_invalid"], data.get("columns"))
            return [document.text for document in file.documents()]
    return []


def _unchanged_file(run: Result, split: str, nearby: Path) -> Path | None:
    """Nothing is downloaded. A result keeps only the last name of an absolute path."""
    data = run["config"]["data"]
    root = {"public": paths.data_dir(), "bundled": paths.BUNDLED}.get(data["source"], Path())
    name = Path(str(data[split]))
    for path in (root / name, nearby / name.name):
        if path.is_file() and file_sha256(path) == run["data_hashes"][split]:
            return path
    return None


@contextmanager
def _quietly() -> Iterator[None]:
    """The user did not name these files now, so their warnings and errors would only confuse."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    except InputError:
        pass
    finally:
        logging.disable(level)
