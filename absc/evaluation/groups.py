"""One side of `absc compare`: a run or the seeds of one, with its test examples and their trees."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from absc.comparison.entries import entry_of
from absc.comparison.folds import fold_of, pooled
from absc.comparison.report import find_results
from absc.config.data import CorpusConfig
from absc.corpora.corpus import Split, load_corpus, open_split
from absc.data.reading import read_labelled
from absc.document import Example, examples_of
from absc.evaluation.labelled import Source
from absc.metrics import Predictions, sentence_numbers
from absc.runs.result import MODEL, RESULT, Result, StoredPath, read_result
from trees.errors import InputError
from trees.io.storage import digest
from trees.tree import Structure


class Group:
    """The finished runs below a folder, which may differ only in their seed and their fold.

    Attributes:
        results: one for each seed, with its folds pooled.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._runs: dict[int, dict[int, tuple[StoredPath, Result]]] = defaultdict(dict)
        for folder in (each for each in find_results(root) if (each / RESULT).is_file()):
            result = read_result(folder)
            if not result.predictions.gold:
                raise InputError(f"{folder} has no predictions of sentiment to compare.")
            by_fold, fold = self._runs[result.config["seed"]], fold_of(result) or 0
            if by_fold.setdefault(fold, (folder, result))[1] is not result:
                raise self._mixed()
        if not self._runs:
            raise InputError(f"No run in {root} has finished.")
        self.results = {seed: _whole(by_fold) for seed, by_fold in sorted(self._runs.items())}
        self.first = next(iter(self.results.values()))
        runs = [result for by_fold in self._runs.values() for _, result in by_fold.values()]
        if len(set(map(_system, runs))) > 1:
            raise self._mixed()
        if len(set(map(test_set, self.results.values()))) > 1:
            raise InputError(f"The seeds in {root} were scored on different test sets or folds.")

    def examples(self, data: Path | None) -> list[Example]:
        """The test examples, read again from the corpus, or from `data` if the file has moved."""
        by_fold = self._runs[min(self._runs)]
        examples = [e for fold in sorted(by_fold) for e in _examples(by_fold[fold][1], data)]
        stored = self.first.predictions
        is_same = [example.label for example in examples] == _gold(stored)
        # ARTS numbers a rewrite as the sentence that it was made from.
        if not is_same or (
            not stored.rewrite and sentence_numbers(e.sentence for e in examples) != stored.sentence
        ):
            raise InputError(f"{data or 'Its corpus'} is not what {self.root} was scored on.")
        return examples

    def structures(
        self, seed: int, examples: Sequence[Example], trust: bool
    ) -> list[tuple[Example, Structure | None]]:
        """Each example as that seed's model saw it, with its tree or graph if it had one."""
        from absc.runs.saved_model import SavedModel, load_model  # It imports torch.

        folder, result = next(iter(self._runs[seed].values()))
        if "trees" not in result.row:
            return [(example, None) for example in examples]
        if isinstance(folder, Path) and (folder / MODEL).is_file():
            saved = load_model(folder)
        elif ">" in result.row["trees"]:
            raise InputError("Its trees came from a file that was given to `absc evaluate`.")
        else:
            names = ("model", "max_words", "trees", "by_sentence")
            recipe = {name: result.config.get(name, False) for name in names}
            saved = SavedModel(labels=[], recipe=recipe, fingerprints=result.inputs)
        saved.recipe.pop("vectors", None)
        pipeline = saved.pipeline(trust)
        if pipeline.fingerprints["trees"] != saved.fingerprints.get("trees"):
            raise InputError("Its tree source has changed since training.")
        if result.config["data"]["source"] != "local":
            pipeline.keep_whole(example.text for example in examples)
        seen = pipeline.truncate(Split(examples)).examples
        return list(zip(seen, pipeline.sources.trees_of(seen), strict=True))

    def _mixed(self) -> InputError:
        return InputError(
            f"{self.root} holds runs with different settings. Name one run, or the folder that "
            "holds the seeds of one."
        )


def test_set(result: Result) -> str:
    """The same for results that were scored on the same examples, in the same order."""
    hashes, predictions = result.data_hashes, result.predictions
    file = hashes.get("evaluated") or hashes.get("test") or hashes["train"]
    return digest([file, _gold(predictions), predictions.sentence])


def predicted_labels(result: Result) -> np.ndarray:
    """[examples]: those behind its accuracy, which the paper protocol takes at its best."""
    predictions = result.predictions
    return np.array(predictions.labels)[
        predictions.predicted_at_best_accuracy or predictions.predicted
    ]


def _gold(predictions: Predictions) -> list[str]:
    return [predictions.labels[number] for number in predictions.gold]


def _whole(by_fold: dict[int, tuple[StoredPath, Result]]) -> Result:
    results = {fold: result for fold, (_, result) in by_fold.items()}
    first = next(iter(results.values()))
    return first if fold_of(first) is None else pooled(results)


def _system(result: Result) -> str:
    entry = entry_of(result)
    settings = {k: v for k, v in entry.settings.items() if k != "fold" and k[0] != "#"}
    return digest([entry.model, entry.trees, settings, result.config["protocol"]])


def _examples(result: Result, file: Path | None) -> Sequence[Example]:
    if scored := result.evaluated:
        return Source(file or scored["on"], scored.get("split"), None).for_run(result).examples
    data = CorpusConfig.read(result.config["data"], "data")
    is_held_out = data.test is None or bool(data.folds)
    if file:
        moved = {"source": "local", "train" if is_held_out else "test": str(file)}
        data = data.model_copy(update=moved)
    if is_held_out:  # The test set is taken first, so it does not depend on the validation set.
        data = data.model_copy(update={"dev": None})
        return load_corpus(data, "paper", layers=True, fold=fold_of(result)).test.examples
    files = [open_split(data, name) for name in data.files()["test"]]
    return examples_of(row for rows in read_labelled(files, data.labels) for row in rows)
