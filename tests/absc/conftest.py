from itertools import product

import pytest

import absc
from tests import tiny

ASPECTS = {"soup": "FOOD", "bread": "FOOD", "waiter": "STAFF"}
OPINIONS = {"lovely": 2, "cold": 0, "rude": 0}


def quads():
    yield from tiny.quad_pairs(ASPECTS, OPINIONS)
    for end in product("abcd", repeat=2):
        for words, label in OPINIONS.items():
            yield f"very {words} {' '.join(end)}\t-1,-1 PRICE {label} 1,2"
        yield f"no bread {' '.join(end)}\t1,2 FOOD 0 -1,-1"


@pytest.fixture(scope="session")
def quad_run(tmp_path_factory):
    """A span run that finds opinions, categories and implicit aspects. Its data is beside it."""
    folder = tmp_path_factory.mktemp("quads")
    (folder / "quads.tsv").write_text("\n".join(quads()))
    settings = {
        "data": "custom",
        "data.train": folder / "quads.tsv",
        "model": "span",
        "model.encoder": tiny.save_learner(folder / "bert"),
        "model.head_learning_rate": 0.003,
        "fit.learning_rate": 0.003,
        "trainer.max_epochs": 12,
        "logger": "csv",
    }
    return absc.train(settings | {"output_dir": folder / "run"}).folder


@pytest.fixture(scope="session")
def exported(quad_run):
    absc.export(quad_run, quad_run.with_name("exported"), check=quad_run.with_name("quads.tsv"))
    return quad_run.with_name("exported")
