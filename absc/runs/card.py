"""A trained run's model card, in the form that the Hugging Face hub shows."""

import json
from pathlib import Path

from absc.output import escaping
from absc.output.scores import SCORE_NAMES
from absc.runs.result import Result, experiment_of
from trees.io.storage import atomic_path

CARD = "README.md"
_START = "---\nlibrary_name: absc\n"


def is_card(path: Path) -> bool:
    """A README that the user wrote is never replaced."""
    return path.is_file() and path.read_bytes().startswith(_START.encode())


def write_card(folder: Path, result: Result) -> None:
    if (folder / CARD).exists() and not is_card(folder / CARD):
        return
    validation, names = result["details"].get("validation", {}), result["names"]
    scores = [
        f"| {SCORE_NAMES[name]} | {100 * value:.1f} | "
        + (f"{100 * validation[name]:.1f} |" if name in validation else " |")
        for name, value in result["scores"].items()
    ]
    notes = [*result["caveats"], *(f"this model {a}" for a in result["details"].get("alarms", []))]
    if removed := result["details"].get("overlap", {}).get("removed_sentences"):
        notes.append(f"sentences left out of training, as validation or test has them: {removed}")
    notes.append("these are the scores of one seed, on text like the training data")
    recipe = {**experiment_of(result), "commits": result["commits"]}
    lines = [
        f"{_START}tags:\n- aspect-based-sentiment-analysis\n---\n",
        f"# {escaping.markdown(' with '.join(result['row'].values()))}\n",
        f"An aspect-based sentiment classifier, trained by absc on {_stressed(names.get('data'))}.",
        f"Its labels are {', '.join(map(_stressed, result['predictions']['labels']))}.\n",
        '```python\nimport absc\n\nmodel = absc.load("OWNER/NAME")  # Or this folder.',
        'model.predict("The soup was lovely.", "soup")\n```\n',
        "## Scores\n\n| | Test | Validation |\n|---|---|---|",
        *scores,
        "\n## Caveats\n",
        *(f"- {escaping.markdown(note[0].upper() + note[1:])}." for note in notes),
        "\n## Recipe\n",
        *(f"    {line}" for line in json.dumps(recipe, indent=2).splitlines()),
    ]
    with atomic_path(folder / CARD) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _stressed(text: object) -> str:
    return f"*{escaping.markdown(str(text))}*"
