import subprocess
import sys

import pytest

from absc.config.trees import ImpactConfig
from trees import InputError


def test_each_choice_brings_its_own_caveat_and_mark():
    plain = ImpactConfig.read({})
    assert plain.caveats() == plain.tags() == []
    chosen = {"method": "fast", "metric": "prob", "precision": "int8", "random_weights": True}
    settings = ImpactConfig.read(chosen)
    assert settings.tags() == ["fast", "prob", "int8", "random_weights"]
    named = [caveat.split(":")[0] for caveat in settings.caveats()]
    assert named == ["impact=fast", "impact.precision=int8"]


@pytest.mark.parametrize("name", ["method", "metric", "precision"])
def test_a_wrong_choice_is_named(name):
    with pytest.raises(InputError, match=f"impact.{name} must be one of .*; got 'best'"):
        ImpactConfig.read({name: "best"}, "impact")


def test_the_settings_need_no_torch():
    program = (
        "import sys; from absc.config.trees import ImpactConfig as S; "
        "s = S.read({'method': 'fast'}); s.tags(), s.caveats(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_only_a_lower_precision_makes_another_job(train, write):
    rows = (f"Tea {n} was hot,Tea,{'positive' if n % 2 else 'neutral'}\n" for n in range(10))
    data = write("a.csv", "text,aspect,label\n" + "".join(rows))
    job = ["data=custom", f"data.train={data}", "trees=eisner", "impact=fast"]
    job += ["trainer.max_epochs=1"]
    full = train(*job, "~impact.precision")
    assert train(*job, "impact.precision=float32") == full
    lower = train(*job, "impact.precision=int8")
    assert lower["identity"] != full["identity"]
    assert lower["row"]["trees"] == "eisner+fast+int8"
    assert any("impact.precision=int8" in caveat for caveat in lower["caveats"])
