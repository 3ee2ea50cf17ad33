import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file

from tests import tiny
from trees import InputError
from trees.encoder.bert import Bert
from trees.encoder.checkpoint import Checkpoint


def assert_matches_transformers(folder):
    checkpoint = Checkpoint(folder)
    frozen, config = checkpoint.load_frozen_encoder(), checkpoint.config
    assert isinstance(frozen, Bert)
    mask = (torch.arange(7) < torch.tensor([[7], [3]])).long()
    ids = torch.arange(10, 24).view(2, 7).masked_fill(mask == 0, config.pad_token_id)
    segments = (torch.arange(7) > 4).expand(2, 7).long() % config.type_vocab_size
    stock = checkpoint.load_encoder()
    for extra in ({}, {"attention_mask": mask, "token_type_ids": segments}):
        ours, theirs = (
            m(input_ids=ids, output_hidden_states=True, **extra) for m in (frozen, stock)
        )
        torch.testing.assert_close(ours.hidden_states, theirs.hidden_states)
        torch.testing.assert_close(frozen(ids, **extra).last_hidden_state, theirs.last_hidden_state)
    assert torch.equal(frozen.get_input_embeddings().weight, stock.get_input_embeddings().weight)


@pytest.fixture
def folder(bert, tmp_path):
    return shutil.copytree(bert, tmp_path / "encoder")


def rewrite(folder, change):
    file = folder / "model.safetensors"
    weights = {name: weight.clone() for name, weight in load_file(file).items()}
    save_file(change(weights), file, {"format": "pt"})


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_the_states_are_those_of_transformers(encoders, kind):
    assert_matches_transformers(encoders[kind])


def test_another_activation(tmp_path):
    assert_matches_transformers(tiny.save("bert", tmp_path, hidden_act="relu"))


def test_half_precision_weights_under_tensorflows_names(folder):
    def old_name(name):
        return name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    rewrite(folder, lambda weights: {old_name(name): w.half() for name, w in weights.items()})
    assert_matches_transformers(folder)


def test_pickled_weights(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert_matches_transformers(folder)


def test_missing_misshapen_and_damaged_weights_are_refused(folder):
    name = "bert.encoder.layer.1.output.dense.bias"
    rewrite(folder, lambda weights: weights | {name: torch.zeros(5)})
    with pytest.raises(InputError, match="Cannot load the encoder"):
        Checkpoint(folder).load_frozen_encoder()
    rewrite(folder, lambda weights: {key: w for key, w in weights.items() if key != name})
    with pytest.raises(InputError, match="lacks weights, such as encoder.layer.1.output"):
        Checkpoint(folder).load_frozen_encoder()
    (folder / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(InputError, match="Cannot load the encoder"):
        Checkpoint(folder).load_frozen_encoder()


def test_a_first_tree_imports_none_of_the_slow_modules(bert, tmp_path):
    program = """
import sys, trees
impact = trees.CachedImpact(trees.PerturbedMasking(sys.argv[1]), sys.argv[2])
trees.BySentence(trees.InducedTrees(impact)).parse([["Good", "soup"]])
print(*sys.modules)
"""
    imported = subprocess.check_output([sys.executable, "-c", program, bert, tmp_path], text=True)
    slow = {"transformers.modeling_utils", "torch._dynamo", "networkx", "scipy", "spacy"}
    assert slow & {*imported.split()} == set()
    assert "trees.encoder.bert" in imported.split()
