import json
from copy import deepcopy

import pytest

from absc.runs.result import read_result
from tests import STORED


@pytest.fixture
def add(write):
    """Writes a variation of a stored result."""
    original, written = read_result(STORED / "run").model_dump(), []

    def add_result(name, seed, correct, **changes):
        result = deepcopy(original)
        result["names"]["trees"] = result["row"]["trees"] = name
        result["config"] |= {"seed": seed, "trees": {"_target_": name}}
        for path, value in changes.items():
            *groups, key = path.split("__")
            place = result
            for group in groups:
                place = place[group]
            place[key] = value
        gold = result["predictions"]["gold"]
        predicted = [label if n < correct else (label + 1) % 3 for n, label in enumerate(gold)]
        result["predictions"]["predicted"] = predicted
        result["scores"]["accuracy"] = correct / len(gold)
        written.append(write(f"runs/{len(written)}/result.json", json.dumps(result)))

    return add_result
