"""Impact matrices for a whole corpus, cached on disk and shared between processes."""

import logging
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from copy import copy
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from filelock import Timeout
from tqdm import tqdm

from trees.encoder.alignment import Subwords
from trees.impact.masking import PerturbedMasking
from trees.impact.readout import Progress, Reading
from trees.impact.store import MatrixStore

log = logging.getLogger(__name__)

Texts = Sequence[Sequence[str]]
_BAR = "Impact {percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"
_LONG_JOB = 100_000  # Subwords through the encoder: minutes for BERT on a CPU.
# Prediction shows it too, so it names no setting that only training takes.
_HINT = (
    "Computing impact for %d texts may take long. Finished matrices are cached, so an interrupted "
    "run resumes. The tree source `distilled` needs no impact, and is much faster."
)


class CachedImpact:
    """A source of impact matrices that computes each one once.

    Args:
        masking: What computes the matrices.
        folder: The cache. Several processes may share it.
        shipped: A folder of read-only packs of matrices, which are searched first.
        spans: Whether each item of a text is a stretch of words, such as a discourse unit.
    """

    def __init__(
        self,
        masking: PerturbedMasking,
        folder: str | Path,
        shipped: Path | None = None,
        spans: bool = False,
    ) -> None:
        self.masking = masking
        self.reading = masking.reading
        self._folder, self._shipped, self._spans = Path(folder), shipped, spans
        self._stores: dict[Reading, MatrixStore] = {}

    def matrices(self, texts: Texts) -> list[np.ndarray]:
        """Look up each text's matrix, and compute those that are missing.

        Args:
            texts: Each text as a list of units: words, or stretches of words.

        Returns:
            [units, units] for each text, where `[i, j]` is the impact of unit j on unit i.
        """
        aligned = self.align(texts)
        self.fill(aligned, [self.reading])
        store = self.store(self.reading)
        matrices = [store.get(subwords.key) for subwords in aligned]
        if any(matrix is None for matrix in matrices):
            raise OSError(f"The cache {store.folder} lost entries while in use. Run again.")
        return [matrix for matrix in matrices if matrix is not None]

    def at(self, reading: Reading) -> "CachedImpact":
        """A view of the same encoder and cache, at the layer and metric of `reading`."""
        view = copy(self)
        view.reading = reading
        return view

    def align(self, texts: Texts) -> list[Subwords]:
        """Tokenise `texts` for `fill` and `shard`."""
        return [self.masking.checkpoint.align(text, self._spans) for text in texts]

    def store(self, reading: Reading) -> MatrixStore:
        """The stored matrices for the layer and metric of `reading`."""
        if reading not in self._stores:
            recipe = self.masking.recipe(reading)
            self._stores[reading] = MatrixStore(self._folder, recipe, self._shipped)
        return self._stores[reading]

    def shard(self, texts: Sequence[Subwords], index: int, count: int) -> list[Subwords]:
        """Split texts into shards of about equal cost, whatever is cached.

        Args:
            texts: Tokenised texts.
            index: The shard to return, counted from 0.
            count: The number of shards.

        Returns:
            The distinct texts of that shard, in their given order.
        """
        loads, chosen = [0] * count, set()
        for subwords in sorted(dict.fromkeys(texts), key=self.masking.cost, reverse=True):
            lightest = loads.index(min(loads))
            loads[lightest] += self.masking.cost(subwords)
            if lightest == index:
                chosen.add(subwords)
        return [subwords for subwords in dict.fromkeys(texts) if subwords in chosen]

    def fill(self, texts: Sequence[Subwords], readings: list[Reading]) -> None:
        """Compute and store the matrices that are missing.

        Args:
            texts: Tokenised texts.
            readings: The layers and metrics, which share one set of passes for each text.
        """
        pending = [text for text in dict.fromkeys(texts) if self._missing(text, readings)]
        if not pending:
            return
        cost = sum(map(self.masking.cost, pending))
        if cost >= _LONG_JOB:
            log.info(_HINT, len(pending))
        with tqdm(
            desc=f"0/{len(pending)} texts",
            total=cost,
            bar_format=_BAR,
            smoothing=0,
            delay=2,
            mininterval=1,
            miniters=1,
        ) as bar:
            queue, deferred = deque(self.masking.groups(pending, readings)), list[Subwords]()
            done = 0
            while queue or deferred:
                # Pass over what another process is working on, and wait for it only at the end.
                wait = not queue
                group = [deferred.pop()] if wait else queue.popleft()
                with ExitStack() as locks:
                    claimed = [text for text in group if self._claim(locks, text, readings, wait)]
                    deferred += [text for text in group if text not in claimed]
                    if not claimed:
                        continue
                    goal = bar.n + sum(map(self.masking.cost, claimed))
                    self._compute(claimed, readings, partial(_advance, bar, goal))
                # Count what the others have finished, or the time left would be that of one worker.
                for finished in [text for text in deferred if not self._missing(text, readings)]:
                    deferred.remove(finished)
                    goal += self.masking.cost(finished)
                    done += 1
                done += len(claimed)
                bar.set_description_str(f"{done}/{len(pending)} texts", refresh=False)
                bar.update(goal - bar.n)

    def _missing(self, subwords: Subwords, readings: list[Reading]) -> list[Reading]:
        key = subwords.key
        return [reading for reading in readings if self.store(reading).get(key) is None]

    def _claim(self, locks: ExitStack, text: Subwords, readings: list[Reading], wait: bool) -> bool:
        try:
            locks.enter_context(self.store(readings[-1]).claim(text.key, wait))
        except Timeout:
            return False
        return True

    def _compute(self, group: list[Subwords], readings: list[Reading], progress: Progress) -> None:
        missing = {text: absent for text in group if (absent := self._missing(text, readings))}
        needed = list(dict.fromkeys(chain(*missing.values())))
        if needed:
            measured = self.masking.measure_group(list(missing), needed, progress)
            for (text, absent), matrices in zip(missing.items(), measured, strict=True):
                for reading in absent:
                    self.store(reading).put(text.key, matrices[reading])


def _advance(bar: tqdm, goal: int, subwords: int) -> None:
    bar.update(min(subwords, goal - bar.n))  # The cost of refining is only an estimate.
