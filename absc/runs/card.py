"""A trained run's model card, in the form that the Hugging Face hub shows."""

import json
import textwrap
from pathlib import Path

from absc.metrics import SCORE_NAMES
from absc.output import escaping
from absc.output.tables import markdown_table
from absc.runs.result import Result
from trees.io.storage import atomic_path

CARD = "README.md"
_START = "---\nlibrary_name: absc\n"
_TEMPLATE = """{start}tags:
- aspect-based-sentiment-analysis
---

# {title}

An aspect-based sentiment classifier, trained by absc on *{data}*.
Its labels are {labels}.

```python
import absc

model = absc.load("OWNER/NAME")  # Or this folder.
model.predict("The soup was lovely.", "soup")
```

## Scores

{scores}

## Caveats

{caveats}

## Recipe

{recipe}
"""


def is_card(path: Path) -> bool:
    """Whether absc wrote this README. One that the user wrote is never replaced."""
    return path.is_file() and path.read_bytes().startswith(_START.encode())


def write_card(folder: Path, result: Result) -> None:
    """Write the run's README, unless the user has one of their own there."""
    if (folder / CARD).exists() and not is_card(folder / CARD):
        return
    scores = [["", "Test", "Validation"]]
    for name, value in result.scores.items():
        validation = f"{100 * result.validation[name]:.1f}" if result.validation else ""
        scores.append([SCORE_NAMES[name], f"{100 * value:.1f}", validation])
    notes = [*result.caveats, *(f"this model {alarm}" for alarm in result.details["alarms"])]
    if removed := result.details["overlap"]["removed_sentences"]:
        notes.append(f"sentences left out of training, as validation or test has them: {removed}")
    notes.append("these are the scores of one seed, on text like the training data")
    recipe = json.dumps({**result.experiment, "commits": result.commits}, indent=2)
    card = _TEMPLATE.format(
        start=_START,
        title=escaping.markdown(" with ".join(result.row.values())),
        data=escaping.markdown(result.names["data"]),
        labels=", ".join(f"*{escaping.markdown(label)}*" for label in result.predictions.labels),
        scores="\n".join(markdown_table(scores)),
        caveats="\n".join(f"- {escaping.markdown(note[0].upper() + note[1:])}." for note in notes),
        recipe=textwrap.indent(recipe, "    "),
    )
    with atomic_path(folder / CARD) as scratch:
        scratch.write_text(card, encoding="utf-8", newline="\n")
