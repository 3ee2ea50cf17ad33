"""Trees from a distilled parser, which needs one partial encoder pass for each sentence."""

from copy import copy
from pathlib import Path

import numpy as np

from trees.distill import saved
from trees.encoder.alignment import Subwords
from trees.encoder.batches import BATCH_SIZE, map_batches
from trees.encoder.checkpoint import Checkpoint, open_checkpoint, pick_device
from trees.encoder.word_states import WordStates
from trees.errors import InputError, require_integer
from trees.io.storage import Cache, digest, file_sha256
from trees.providers.content import Controlled
from trees.tree import Sentences, Tree

FORMAT = 1  # Of the cache of parses.


class DistilledTrees(Controlled):
    """A small parser on frozen encoder layers, trained on induced trees.

    Args:
        path: A folder that `absc distill` wrote. By default, the parser in this package.
        device: `auto`, `cpu`, `cuda`, `cuda:1` and so on.
        encoder: Where the parser's encoder is now, if not where its recipe says.
        small: Without a `path`, whether to take the package's small parser, which is much faster.
        control: Whether to use the parser that was trained on the trees of the teacher's control.
        batch_size: The number of sentences in one pass. It changes only the speed.
        cache: A folder in which parses are kept.
    """

    machine_settings = ("device", "batch_size")

    def __init__(
        self,
        path: str | Path | None = None,
        device: str = "auto",
        *,
        encoder: str | Path | None = None,
        small: bool = False,
        control: bool = False,
        batch_size: int = BATCH_SIZE,
        cache: str | Path | None = None,
    ) -> None:
        require_integer("trees.batch_size", batch_size, least=1)
        self._folder = saved.locate(path, small)
        self._batch_size = batch_size
        self._cache = None if cache is None else Cache(Path(cache).expanduser() / "parses")
        recipe = saved.read_recipe(self._folder)
        if control and not (self._folder / saved.CONTROL).exists():
            raise InputError(f"{self._folder} holds no control, as its teacher has none.")
        self.checkpoint = _open_encoder(recipe, encoder)
        self._states = WordStates(self.checkpoint, recipe.layers, pick_device(device))
        self._load(saved.CONTROL if control else saved.WEIGHTS)
        self.control = None
        if not control and (self._folder / saved.CONTROL).exists():
            self.control = twin = copy(self)  # The two share the encoder.
            twin._load(saved.CONTROL)

    def parse(self, sentences: Sentences) -> list[Tree]:
        """Parse sentences, in batches of similar length.

        Args:
            sentences: Each sentence as a list of words.

        Returns:
            One tree for each sentence.
        """
        texts = [self.checkpoint.align(words) for words in sentences]
        namespace = f"v{FORMAT}/{self.fingerprint}"
        parsed = map_batches(self._heads, texts, self._batch_size, self._cache, namespace)
        return [Tree(heads.tolist()) for heads in parsed]

    def _heads(self, batch: list[Subwords]) -> list[np.ndarray]:
        parsed = self._scorer.parse(
            self._states.read(batch), [subwords.units for subwords in batch]
        )
        return [np.array(tree.heads) for tree in parsed]

    def _load(self, name: str) -> None:
        file, states = self._folder / name, self._states
        self._scorer = saved.load_scorer(file, self.checkpoint.config.hidden_size).to(states.device)
        self.fingerprint = digest([file_sha256(file), self.checkpoint.fingerprint, states.layers])


def _open_encoder(recipe: saved.Recipe, location: str | Path | None) -> Checkpoint:
    if location is None:
        checkpoint = open_checkpoint(recipe.encoder, recipe.revision)
    else:
        checkpoint = open_checkpoint(str(location))
    advice = f"This parser reads {recipe.encoder!r}: set trees.encoder to a copy of it."
    try:
        is_same = checkpoint.fingerprint == recipe.encoder_fingerprint
    except InputError as error:
        raise InputError(f"{str(error).rstrip('.')}. {advice}") from error
    if not is_same:
        raise InputError(
            f"The encoder in {checkpoint.name!r} is not the one that the parser was trained on. "
            f"{advice} For another encoder, run `absc distill`."
        )
    return checkpoint
