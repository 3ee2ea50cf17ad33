"""A parser's folder: the recipe as JSON, and the weights as safetensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, PositiveInt
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from trees.distill.network import ArcScorer
from trees.encoder.checkpoint import Checkpoint
from trees.errors import InputError
from trees.io.storage import atomic_path, reading, write_json

FORMAT = 2  # Format 1 differs only in that its scorers never have a BiLSTM.
SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_SMALL = SHIPPED / "small"
RECIPE, WEIGHTS, CONTROL = "parser.json", "parser.safetensors", "control.safetensors"


class Recipe(BaseModel):
    """The content of `parser.json`: which word states a parser reads, and how it was made."""

    encoder: str
    revision: str | None
    encoder_fingerprint: str
    layers: list[PositiveInt] = Field(min_length=1)
    made_from: dict[str, Any]  # The text, teacher and settings. Parsing needs none of it.


def save_parser(
    folder: Path,
    checkpoint: Checkpoint,
    layers: list[int],
    made_from: dict[str, Any],
    scorers: Mapping[str, ArcScorer],
) -> None:
    """Write a parser's folder. The recipe goes last, so a folder that has one is complete.

    Args:
        folder: Where it goes.
        checkpoint: The encoder that the parser reads.
        layers: The layers that it reads.
        made_from: A record of the text, the teacher and the settings.
        scorers: The networks, by file name: `WEIGHTS`, and perhaps `CONTROL`.
    """
    for name, scorer in scorers.items():
        save_scorer(folder / name, scorer)
    recipe = Recipe(
        encoder=checkpoint.name if checkpoint.commit else str(Path(checkpoint.name).resolve()),
        revision=checkpoint.commit,
        encoder_fingerprint=checkpoint.fingerprint,
        layers=layers,
        made_from=made_from,
    )
    write_json(folder / RECIPE, {"format": FORMAT, **recipe.model_dump()})


def locate(path: str | Path | None, small: bool | None = False) -> Path:
    """The folder of the parser at `path`, or with none, that of a shipped parser."""
    if path is None:
        return SHIPPED_SMALL if small else SHIPPED
    return Path(str(path)).expanduser()


def read_recipe(folder: Path) -> Recipe:
    """Read a parser's recipe.

    Args:
        folder: A folder that `save_parser` wrote.

    Returns:
        The recipe.

    Raises:
        InputError: It is missing, damaged, or of another format.
    """
    path = folder / RECIPE
    if not path.is_file():
        raise InputError(f"{folder} holds no {RECIPE}. Give a folder that `absc distill` finished.")
    with reading(path, FORMAT) as content:
        return Recipe.model_validate(content)


def save_scorer(path: Path, scorer: ArcScorer) -> None:
    """Write the weights of `scorer` to `path` atomically, as safetensors."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(save(scorer.state_dict()))


def load_scorer(path: Path, width: int) -> ArcScorer:
    """Read what `save_scorer` wrote.

    Args:
        path: The file.
        width: The size of a word's state.

    Returns:
        The scorer, on the CPU.
    """
    try:
        return ArcScorer.from_weights(load_file(path), width)
    except (SafetensorError, FileNotFoundError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} is missing or damaged, or is not a parser's weights.") from error
