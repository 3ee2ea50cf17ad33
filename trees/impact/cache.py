"""Impact for a whole corpus: each matrix is computed once, whoever asks first."""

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
from trees.impact.store import MatrixStore, text_key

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
    """Looks in the `shipped` packs, then in the cache `folder`, and computes the rest.

    With `spans`, each item of a text is a stretch of words, such as a discourse unit.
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
        """One [units, units] matrix a text; `[i, j]` is the impact of unit j on unit i."""
        aligned = self.align(texts)
        self.fill(aligned, [self.reading])
        store = self.store(self.reading)
        found = [store.get(text_key(pieces)) for pieces in aligned]
        if any(matrix is None for matrix in found):
            raise OSError(f"The cache {store.folder} lost entries while in use. Run again.")
        return [matrix for matrix in found if matrix is not None]

    def at(self, reading: Reading) -> "CachedImpact":
        """The same encoder and cache, read at another layer or by another metric."""
        view = copy(self)
        view.reading = reading
        return view

    def align(self, texts: Texts) -> list[Subwords]:
        return [self.masking.checkpoint.align(text, self._spans) for text in texts]

    def store(self, reading: Reading) -> MatrixStore:
        if reading not in self._stores:
            recipe = self.masking.recipe(reading)
            self._stores[reading] = MatrixStore(self._folder, recipe, self._shipped)
        return self._stores[reading]

    def shard(self, texts: Sequence[Subwords], index: int, count: int) -> list[Subwords]:
        """One of `count` parts of about equal cost. It does not depend on what is cached."""
        loads, chosen = [0] * count, set()
        for pieces in sorted(dict.fromkeys(texts), key=self.masking.cost, reverse=True):
            lightest = loads.index(min(loads))
            loads[lightest] += self.masking.cost(pieces)
            if lightest == index:
                chosen.add(pieces)
        return [pieces for pieces in dict.fromkeys(texts) if pieces in chosen]

    def fill(self, texts: Sequence[Subwords], readings: list[Reading]) -> None:
        """Compute what is missing, with one set of passes a text for all the readings."""
        pending = [pieces for pieces in dict.fromkeys(texts) if self._missing(pieces, readings)]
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
            queue, elsewhere = deque(self.masking.groups(pending, readings)), list[Subwords]()
            done = 0
            while queue or elsewhere:
                # Pass over what another process is working on, and wait for it only at the end.
                wait = not queue
                group = [elsewhere.pop()] if wait else queue.popleft()
                with ExitStack() as claims:
                    ours = [text for text in group if self._claim(claims, text, readings, wait)]
                    elsewhere += [text for text in group if text not in ours]
                    if not ours:
                        continue
                    goal = bar.n + sum(map(self.masking.cost, ours))
                    self._compute(ours, readings, partial(_advance, bar, goal))
                # Count what the others have finished, or the time left would be that of one worker.
                for theirs in [text for text in elsewhere if not self._missing(text, readings)]:
                    elsewhere.remove(theirs)
                    goal += self.masking.cost(theirs)
                    done += 1
                done += len(ours)
                bar.set_description_str(f"{done}/{len(pending)} texts", refresh=False)
                bar.update(goal - bar.n)

    def _missing(self, pieces: Subwords, readings: list[Reading]) -> list[Reading]:
        key = text_key(pieces)
        return [reading for reading in readings if self.store(reading).get(key) is None]

    def _claim(
        self, claims: ExitStack, text: Subwords, readings: list[Reading], wait: bool
    ) -> bool:
        try:
            claims.enter_context(self.store(readings[-1]).claim(text_key(text), wait))
        except Timeout:
            return False
        return True

    def _compute(self, group: list[Subwords], readings: list[Reading], progress: Progress) -> None:
        missing = {text: lacks for text in group if (lacks := self._missing(text, readings))}
        needed = list(dict.fromkeys(chain(*missing.values())))
        if needed:
            found = self.masking.measure_group(list(missing), needed, progress)
            for (text, lacks), matrices in zip(missing.items(), found, strict=True):
                for reading in lacks:
                    self.store(reading).put(text_key(text), matrices[reading])


def _advance(bar: tqdm, goal: int, pieces: int) -> None:
    bar.update(min(pieces, goal - bar.n))  # The cost of refining is only an estimate.
