"""Aspect-based sentiment classification with interchangeable tree sources."""

from pathlib import Path
from typing import TYPE_CHECKING

from trees.errors import InputError

if TYPE_CHECKING:
    from absc.prediction.predictor import Predictor

__all__ = ["InputError", "load"]


def load(
    run: str | Path,
    *,
    device: str = "auto",
    trees: str | Path | None = None,
    trust_provider: bool = False,
) -> "Predictor":
    """Open a training run's folder for prediction.

    Args:
        run: the folder.
        device: `auto`, `cpu`, `cuda` and so on.
        trees: a CoNLL-U file with trees for the new text, in place of the run's own source.
        trust_provider: import the run's tree provider even if it is from outside this package.
    """
    from absc.prediction.predictor import Predictor

    return Predictor(Path(run).expanduser(), device, trees, trust_provider)
