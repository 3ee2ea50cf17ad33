"""What 300 labelled texts of a new domain teach the ready model, and what it forgets.

    python -m benchmarks.ready_teaching [SETTING=VALUE...]

The texts are DMASTE's reviews of pet supplies, and its other reviews of those are scored.
The recipe was chosen in the same way on its reviews of toys.
"""

import sys
import tempfile
import time
from pathlib import Path

import absc
from absc.cli.main import main as command
from absc.corpora import downloads
from benchmarks.ready_scores import on_sets

_TEXTS = 300


def report(name: str, model: Path | None, unseen: Path) -> None:
    evaluation = absc.evaluate(model, unseen)
    assert isinstance(evaluation, absc.Evaluation)
    pairs, triplets = (100 * evaluation.scores[key] for key in ("pair_f1", "triplet_f1"))
    _, elsewhere = on_sets(model, "familiar")
    print(f"{name}: aspect-and-label F1 {pairs:.1f}, triplet F1 {triplets:.1f}", end=", ")
    print(f"complaint F1 elsewhere {elsewhere[2]}", flush=True)


def main(settings: list[str]) -> None:
    files = (downloads.fetch(f"dmaste/pet/{split}.txt") for split in ("dev", "test"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        taught, unseen, run, mine = (Path(scratch, n) for n in ("a.txt", "b.txt", "run", "mine"))
        taught.write_text("\n".join(lines[:_TEXTS]), encoding="utf-8")
        unseen.write_text("\n".join(lines[_TEXTS:]), encoding="utf-8")
        report("Before", None, unseen)
        start, data = time.process_time(), ["data=custom", f"data.train={taught}"]
        job = ["model=span", "model.encoder=ready", *data, "logger=csv", f"output_dir={run}"]
        command(["train", *job, "trainer.max_epochs=3", "fit.learning_rate=1e-4", *settings])
        absc.export(run, mine)
        print(f"Training and export took {time.process_time() - start:.0f} CPU seconds")
        report("After", mine, unseen)


if __name__ == "__main__":
    main(sys.argv[1:])
