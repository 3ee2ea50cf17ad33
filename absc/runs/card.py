"""A trained run's model card, in the form that the Hugging Face hub shows."""

from pathlib import Path

from absc.config.settings import Settings
from absc.corpora import downloads
from absc.inference.exported import RUN_RESULT, ExportedModel
from absc.metrics import SCORE_NAMES
from absc.output import escaping
from absc.output.tables import markdown_table
from absc.runs.result import RESULT, Result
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
{usage}
```
{export}
## Training data

{corpora}

## Scores

{scores}

## Caveats

{caveats}

The settings of its training are in `{settings}`.{commits}
"""
_EXPORT = """
## Export

This is the run as ONNX with int8 weights, for ONNX Runtime on a CPU. It follows the annotation
scheme of *{scheme}*, and gives {layers}. Its languages are: {languages}.

{agreement}

The scores below are those of the run in float32, with each corpus under its own scheme.
`absc evaluate` scores the export itself.
"""


def is_card(path: Path) -> bool:
    """Whether absc wrote this README. One that the user wrote is never replaced."""
    return path.is_file() and path.read_bytes().startswith(_START.encode())


def write_card(folder: Path, result: Result) -> None:
    """Write the run's README, unless the user has one of their own there."""
    if (folder / CARD).exists() and not is_card(folder / CARD):
        return
    with atomic_path(folder / CARD) as scratch:
        scratch.write_text(card_text(result), encoding="utf-8", newline="\n")


def card_text(result: Result, exported: ExportedModel | None = None) -> str:
    """The card of a run, or of the model that was `exported` from it."""
    corpora = _learnt_corpora(result)
    scored = [each for each in result.by_corpus() if each.names["data"] in corpora] or [result]
    tables = [_score_table(each, result.corpora is not None) for each in scored]
    alarms = result.details.get("alarms", [])  # An export may be of a release's run.
    notes = [*result.caveats, *(f"this model {alarm}" for alarm in alarms)]
    if removed := result.details.get("overlap", {}).get("removed_sentences"):
        notes.append(f"sentences left out of training, as validation or test has them: {removed}")
    notes.append("these are the scores of one seed, on text like the training data")
    usage = 'model.predict("The soup was lovely.", "soup")'
    if result.finds_aspects:
        usage += '\nmodel.extract("The soup was lovely, but the service was slow.")'
    return _TEMPLATE.format(
        start=_START,
        title=escaping.markdown(" with ".join(result.row.values())),
        data=escaping.markdown(", ".join(corpora)),
        corpora=_corpus_table(corpora),
        labels=", ".join(f"*{escaping.markdown(label)}*" for label in result.predictions.labels),
        usage=usage,
        export=_export_section(exported) if exported else "",
        scores="\n\n".join(tables),
        caveats="\n".join(f"- {escaping.markdown(note[0].upper() + note[1:])}." for note in notes),
        settings=RUN_RESULT if exported else RESULT,
        commits="".join(f" `{name}` was `{commit}`." for name, commit in result.commits.items()),
    )


def _learnt_corpora(result: Result) -> dict[str, Settings]:
    """The settings of each corpus. One with a weight of 0 only keeps its sentences out."""
    corpora = result.corpus_settings.items()
    weights = result.config.get("data_weights") or [1] * len(corpora)
    return {name: data for (name, data), weight in zip(corpora, weights, strict=True) if weight}


def _corpus_table(corpora: dict[str, Settings]) -> str:
    rows = [["Corpus", "From", "Licence"]]
    for name, data in corpora.items():
        files = data["train"] if isinstance(data["train"], list) else [data["train"]]
        homes = {
            (f"{row['github_repository']} on GitHub", row["licence"])
            for row in (downloads.sources() if data["source"] == "public" else [])
            if row["file"] in files
        }
        other = "absc itself" if data["source"] == "bundled" else "a local file"
        rows += [[name, *home] for home in sorted(homes) or [(other, "none stated")]]
    return "\n".join(markdown_table(rows))


def _score_table(result: Result, is_named: bool) -> str:
    rows = [[result.names["data"] if is_named else "", "Test", "Validation"]]
    for name in filter(result.scores.__contains__, SCORE_NAMES):
        validation = f"{100 * result.validation[name]:.1f}" if name in result.validation else ""
        rows.append([SCORE_NAMES[name], f"{100 * result.scores[name]:.1f}", validation])
    return "\n".join(markdown_table(rows))


def _export_section(model: ExportedModel) -> str:
    layers = ["aspects", *sorted(model.scheme.layers, reverse=True)]
    return _EXPORT.format(
        scheme=escaping.markdown(model.scheme.name or "its corpus"),
        layers=f"{', '.join(layers)} and labels",
        languages=", ".join(model.languages or ["unknown"]),
        agreement=escaping.markdown(model.agreement.describe()) if model.agreement else "",
    )
