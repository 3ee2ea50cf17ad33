import json
import shutil

import numpy as np
import pytest
from huggingface_hub import constants

from tests import tiny
from trees import InputError, PerturbedMasking
from trees.encoder.checkpoint import Checkpoint, open_checkpoint
from trees.io.storage import file_sha256

OLD, NEW = "a" * 40, "b" * 40
WORDS = ["the", "soup", "was", "cold"]


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """The hub's cache of `someone/tiny`, with two commits and no network."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    folder = tmp_path / "models--someone--tiny"
    tiny.save("bert", folder / "snapshots" / OLD)
    tiny.save("roberta", folder / "snapshots" / NEW)
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text(NEW)
    (folder / "refs" / "first").write_text(OLD)
    return folder


def test_a_revision_gives_the_files_of_its_commit(repository):
    for revision, commit in [(None, NEW), ("first", OLD), (OLD, OLD)]:
        ours = PerturbedMasking("someone/tiny", revision=revision)
        folder = PerturbedMasking(repository / "snapshots" / commit)
        assert (ours.checkpoint.commit, folder.checkpoint.commit) == (commit, None)
        assert ours.recipe(ours.reading) == folder.recipe(folder.reading)
        np.testing.assert_array_equal(ours.impact(WORDS), folder.impact(WORDS))


def test_a_branch_that_moves_does_not_mix_two_commits(repository):
    checkpoint = Checkpoint("someone/tiny")
    assert checkpoint.config.model_type == "roberta"
    (repository / "refs" / "main").write_text(OLD)
    assert checkpoint.tokenizer.mask_token == "<mask>"
    assert checkpoint.load_encoder().config.model_type == "roberta"
    assert checkpoint.fingerprint == Checkpoint(repository / "snapshots" / NEW).fingerprint


def test_wrong_revisions(repository, bert):
    with pytest.raises(InputError, match="'someone/tiny' at revision 'absent'"):
        PerturbedMasking("someone/tiny", revision="absent")
    with pytest.raises(InputError, match="is a folder, so it has no revision"):
        open_checkpoint(bert, OLD)


@pytest.mark.parametrize("model_type", ["bert", "unheard-of"])
def test_stored_code_is_never_offered(bert, tmp_path, monkeypatch, model_type):
    folder = shutil.copytree(bert, tmp_path / "encoder")
    (folder / "stored.py").write_text("")
    classes = dict.fromkeys(("AutoConfig", "AutoModel", "AutoModelForMaskedLM"), "stored.Class")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": model_type, "auto_map": classes}
    (folder / "config.json").write_text(json.dumps(config))
    offers = []
    monkeypatch.setattr("builtins.input", lambda offer: offers.append(offer) or "n")
    checkpoint = Checkpoint(folder)
    for load in (
        lambda: checkpoint.tokenizer,
        lambda: checkpoint.random_masked_lm(0),
        checkpoint.load_encoder,
    ):
        if model_type == "bert":
            assert type(load()).__module__.startswith("transformers.")
        else:
            with pytest.raises(InputError, match="never runs stored code"):
                load()
    assert not offers


def test_a_blob_that_the_hub_names_by_its_hash_is_not_read(repository, monkeypatch):
    weights = repository / "snapshots" / NEW / "model.safetensors"
    expected = Checkpoint(weights.parent).fingerprint
    (repository / "blobs").mkdir()
    weights.symlink_to(weights.rename(repository / "blobs" / file_sha256(weights)))
    monkeypatch.delattr("trees.encoder.checkpoint.file_sha256")
    assert Checkpoint("someone/tiny").fingerprint == expected
