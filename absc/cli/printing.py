"""A result on the terminal."""

from pathlib import Path
from typing import Any

from absc.metrics import SCORE_NAMES, describe
from absc.output.escaping import terminal
from absc.runs.result import Result


def print_result(result: Result, folder: Path) -> None:
    """Print a result, and of its details those that are scores, rates or figures."""
    lines = []
    for name, detail in result.details.items():
        title = name.replace("_", " ").capitalize()
        detail = detail.get("scores", detail) if _is_group(detail) else detail
        if _is_scores(detail):
            lines.append(f"{title}: {describe(detail)}")
        elif _is_group(detail) and all(map(_is_scores, detail.values())):
            part = title.removeprefix("By ").capitalize()
            lines += [f"{part} {key}: {describe(scores)}" for key, scores in detail.items()]
        elif _is_group(detail) and all(_is_group(c) and "rate" in c for c in detail.values()):
            commonest = sorted(detail.items(), key=lambda item: -item[1]["of"])[:6]
            lines.append(
                f"{title}: " + ", ".join(f"{k}: {100 * c['rate']:.1f}" for k, c in commonest)
            )
        elif _is_figures(detail) and not result.scores:
            figures = (
                f"{key.replace('_', ' ')} {round(value, 3)}" for key, value in detail.items()
            )
            lines.append(f"{title}: {', '.join(figures)}")
    if result.scores:
        caveats = "".join(f" ({caveat})" for caveat in result.caveats)
        for each in result.by_corpus():
            title = f"Test, {each.names['data']}" if result.corpora else "Test"
            lines.append(f"{title}: {describe(each.scores)}{caveats}")
    else:
        lines += [f"Caveat: {caveat}" for caveat in result.caveats]
    print("\n".join(map(terminal, [*lines, f"Saved in {folder}"])), flush=True)


def _is_group(detail: Any) -> bool:
    return isinstance(detail, dict) and bool(detail)


def _is_scores(detail: Any) -> bool:
    return _is_group(detail) and detail.keys() <= SCORE_NAMES.keys()


def _is_figures(detail: Any) -> bool:
    return _is_group(detail) and all(isinstance(value, int | float) for value in detail.values())
