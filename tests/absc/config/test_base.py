"""What a config says of itself holds wherever it is nested."""

import pytest

from absc.config.compose import from_mapping
from absc.jobs.runner import create_job

INDUCED = {"_target_": "trees.InducedTrees", "impact": "${impact}"}
NESTED = {"_target_": "tests.absc.config.test_base.Wrapper", "inner": INDUCED}


class Wrapper:
    machine_settings = ("workers",)

    def __init__(self, inner, workers=1):
        self.inner, self.workers = inner, workers


def job(**settings):
    return create_job("train", from_mapping("train", settings), has_subfolder=True)


@pytest.mark.parametrize("trees", [INDUCED, NESTED, {**NESTED, "inner": NESTED}])
def test_impact_keeps_its_caveat_and_its_device_never_counts(trees):
    exact, fast = (job(trees=trees, impact=method) for method in ("exact", "fast"))
    assert [any("estimate" in c for c in j.config.caveats()) for j in (exact, fast)] == [0, 1]
    assert fast.config.trees.tags() == ["fast"]
    assert exact.folder != fast.folder
    elsewhere = job(trees=trees, **{"impact.device": "cuda:1", "impact.memory_mb": 9})
    assert (elsewhere.experiment, elsewhere.folder) == (exact.experiment, exact.folder)


def test_a_provider_names_its_own_machine_settings():
    one, many = (job(trees={**NESTED, "workers": count}) for count in (1, 8))
    assert one.experiment == many.experiment


def test_an_unused_group_brings_no_caveat():
    assert job(model="lstm", impact="fast").config.caveats() == job().config.caveats()


def test_a_newer_setting_counts_only_away_from_its_default():
    assert "weighting" not in job().experiment["model"]
    assert job(**{"model.decay": 0.5}).folder == job().folder
    steep = [job(**{"model.weighting": "decay", "model.decay": rate}) for rate in (0.5, 0.7)]
    assert len({job().folder, *(j.folder for j in steep)}) == 3
