import zipfile

import numpy as np
import pytest
import spacy
import torch
import transformers
from sklearn.decomposition import PCA

from absc.vectors.config import Glove
from absc.vectors.embeddings import BertFeatures, SpacyVectors, WordpieceVectors
from absc.vectors.files import FileVectors, glove_vectors
from tests.read_only import read_only_copy
from trees import InputError
from trees.encoder.checkpoint import Checkpoint


def test_wordpiece_vectors_are_scaled_principal_components(bert):
    table = transformers.AutoModel.from_pretrained(bert).get_input_embeddings().weight.detach()
    reduced = PCA(5, svd_solver="full").fit_transform(table.double())
    reduced *= 0.37 / reduced.std(ddof=1)
    pieces = transformers.AutoTokenizer.from_pretrained(bert)("zyx", add_special_tokens=False)
    (found,) = WordpieceVectors(Checkpoint(bert), 5).embed([["Zyx", "好"]])
    np.testing.assert_allclose(found[0], reduced[pieces["input_ids"]].mean(0), atol=1e-5)
    assert not found[1].any()


@pytest.mark.parametrize("combine", ["mean", "concat"])
def test_frozen_features_are_the_stock_states_and_are_computed_once(bert, combine):
    inputs = transformers.AutoTokenizer.from_pretrained(bert)("the zyx", return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(bert)(**inputs, output_hidden_states=True)
    layers = [states.hidden_states[layer][0, 2:5].mean(0) for layer in (1, 3)]
    expected = torch.cat(layers) if combine == "concat" else sum(layers) / 2
    texts = [["the", "zyx"], ["a"] * 9]
    found = BertFeatures(Checkpoint(bert), [1, -1], combine).embed_corpus(texts)
    torch.testing.assert_close(found[0][1], expected, atol=1e-5, rtol=0)
    later = BertFeatures(Checkpoint(bert), [1, 3], combine)
    later.embed = None
    assert torch.equal(later.embed_corpus(texts)[0], found[0])


def test_a_read_only_feature_cache_is_read_with_one_warning(bert, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path))
    features, texts = BertFeatures(Checkpoint(bert), [-1]), [["the", "soup"]]
    (stored,), (new,) = features.embed_corpus(texts), features.embed([["tea"]])
    with read_only_copy(tmp_path) as cache:
        monkeypatch.setenv("ABSC_CACHE_DIR", str(cache))
        for _ in range(2):
            assert torch.equal(features.embed_corpus([["tea"]])[0], new)
        features.embed = None
        assert torch.equal(features.embed_corpus(texts)[0], stored)
    assert caplog.text.count("Cannot write to the cache") == 1


TABLE = "the 1 2\n. . . 3 4\nsoup 5 6\nSoup 0 0\nRome 7 8\n"


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "5 2\n" + TABLE,
        "\ufeff" + TABLE.replace("\n", " \r\n") + "\n",
        TABLE.replace("p ", "p\t"),
    ],
)
def test_text_vectors(write, content):
    (found,) = FileVectors(write("v", content)).embed([["The", ". . .", "Soup", "Rome", "new"]])
    assert found.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8], [0, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE + "cut 1", "line 6: expected a word and 2"),
        ("9 2\n" + TABLE, "promises 9"),
        (TABLE.replace("5 6", "5 nan"), "line 3"),
        (TABLE.replace("5 6", "5,0 6,0"), "line 3"),
        ("la 1 2\nsoupe 3 4\n", "cover only 0.0%"),
        ("", "not a GloVe"),
        (b"2 2\nthe \0\0\x80?", "binary"),
    ],
)
def test_wrong_vector_files_never_train_on_zeros(write, content, message):
    with pytest.raises(InputError, match=message):
        FileVectors(write("v", content)).embed_corpus([["the", "soup"]])


def test_glove_is_unpacked_from_its_archive(tmp_path, monkeypatch):
    monkeypatch.setenv("ABSC_DATA_DIR", str(tmp_path))
    (tmp_path / "glove").mkdir()
    with zipfile.ZipFile(tmp_path / "glove/glove.840B.300d.zip", "w") as archive:
        archive.writestr("glove.840B.300d.txt", TABLE)
    assert glove_vectors().embed([["soup"]])[0].tolist() == [[5, 6]]


def test_spacy_vectors(tmp_path):
    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path / "bare")
    nlp.vocab.set_vector("soup", np.array([1.0, 2.0], dtype="float32"))
    nlp.to_disk(tmp_path / "full")
    (found,) = SpacyVectors(str(tmp_path / "full")).embed([["Soup", "new"]])
    assert found.tolist() == [[1, 2], [0, 0]]
    before = SpacyVectors(str(tmp_path / "full")).fingerprint
    nlp.vocab.set_vector("soup", np.array([3.0, 4.0], dtype="float32"))
    nlp.to_disk(tmp_path / "full")
    retrained = SpacyVectors(str(tmp_path / "full"))
    assert retrained.fingerprint != before
    assert retrained.embed([["soup"]])[0].tolist() == [[3, 4]]
    with pytest.raises(InputError, match="has no vectors"):
        SpacyVectors(str(tmp_path / "bare"))


def test_glove_is_downloaded_at_the_given_revision(tmp_path, monkeypatch):
    asked = []

    def download(repository, name, revision, local_dir):
        asked.append((repository, revision))
        if revision == "absent":
            raise OSError("no such revision")
        with zipfile.ZipFile(local_dir / name, "w") as archive:
            archive.writestr("glove.840B.300d.txt", TABLE)

    monkeypatch.setenv("ABSC_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    for revision in (None, "abc123", "abc123"):
        Glove(name="glove", revision=revision).build()
    assert asked == [("stanfordnlp/glove", None), ("stanfordnlp/glove", "abc123")]
    with pytest.raises(InputError, match=r"no such revision.* put it at .*absent/glove.840B"):
        Glove(name="glove", revision="absent").build()


def test_a_wrong_glove_archive_is_named_and_gives_no_table(write, tmp_path, monkeypatch):
    monkeypatch.setenv("ABSC_DATA_DIR", str(tmp_path))
    write("glove/glove.840B.300d.zip", "<html>Sign in</html>")
    with pytest.raises(InputError, match="is damaged. Delete it"):
        glove_vectors()
    assert not list(tmp_path.rglob("*.txt"))
