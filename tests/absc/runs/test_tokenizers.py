import json
import shutil
from pathlib import Path

import pytest

PROBE = ["probe", "data=treebank", "data.path=words.conllu", "trees=eisner", "impact.model=mine"]
TRAIN = ["train", "model=bert", "model.encoder=mine", "trainer.max_epochs=1"]


def swap_two_subwords(encoder):
    path = Path(encoder, "tokenizer.json")
    content = json.loads(path.read_text())
    vocabulary = content["model"]["vocab"]
    first, second = list(vocabulary)[-2:]
    vocabulary[first], vocabulary[second] = vocabulary[second], vocabulary[first]
    path.write_text(json.dumps(content))


@pytest.fixture
def is_skipped(cli, bert, write):
    shutil.copytree(bert, "mine")
    write(
        "words.conllu", "1\tgood\t_\t_\t_\t_\t2\tamod\t_\t_\n2\tsoup\t_\t_\t_\t_\t0\troot\t_\t_\n"
    )
    return lambda job: "Already finished" in cli(*job, "logger=csv", "output_dir=run").err


@pytest.mark.parametrize("job", [PROBE, TRAIN])
def test_a_changed_tokenizer_makes_another_job(is_skipped, job):
    assert [is_skipped(job), is_skipped(job)] == [False, True]
    swap_two_subwords("mine")
    assert [is_skipped(job), is_skipped(job)] == [False, True]


def test_a_run_whose_identity_lacks_its_tokenizer_is_kept_with_a_warning(
    is_skipped, cli, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr("absc.runs.folder.local_encoders", lambda _: {})
        assert not is_skipped(PROBE)
    said = cli(*PROBE, "logger=csv", "output_dir=run").err
    assert "Already finished" in said
    assert "too old to show whether its local tokenizer has changed" in said
