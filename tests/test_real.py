"""Real BERT and the public corpora, against golden files and published figures."""

import json
from pathlib import Path

import numpy as np
import pytest

import absc
from absc import paths
from absc.config.compose import from_overrides, resolve
from absc.config.trees import ImpactConfig
from absc.data.reading import SentimentFile
from absc.jobs.induce import InduceConfig, load_texts
from absc.probes.discourse import read_scidtb
from absc.probes.paper import eisner_scores
from benchmarks.textbook import textbook_impact
from scripts.ship_matrices import read_pack
from tests.building import treebank_of
from trees import PerturbedMasking
from trees.decode.eisner import eisner
from trees.io.conll import read_conllu

pytestmark = pytest.mark.real
BERT = "google-bert/bert-base-uncased"


@pytest.fixture(scope="module")
def masking():
    return PerturbedMasking(BERT)


@pytest.fixture(scope="module")
def golden(corpora):
    """Each golden entry with its PUD sentence, shortest first."""
    pud = treebank_of(format="conllu", public="pud/PUD.conllu").items
    assert sum(len(tree.words) for tree in pud) == 21176
    entries = json.loads((corpora.parent / "golden/pud_impact.json").read_text())
    return sorted(((e, pud[e["sentence_index"]]) for e in entries), key=lambda p: len(p[1].words))


def test_word_impact_matches_the_golden_file(masking, golden):
    for entry, tree in golden[:2]:
        np.testing.assert_allclose(masking.impact(tree.words), entry["impact"], atol=1e-3)
    shipped = (
        ImpactConfig.read({"model": BERT}).build().matrices([tree.words for _, tree in golden])
    )
    for (entry, tree), matrix in zip(golden, shipped, strict=True):
        np.testing.assert_allclose(matrix, entry["impact"], atol=1e-3)
        heads = eisner(eisner_scores(matrix, tree.root), tree.root).heads
        assert [head + 1 for head in heads] == entry["paper_heads"]


def test_span_impact_matches_the_golden_file(masking, corpora):
    entries = json.loads((corpora.parent / "golden/scidtb_impact.json").read_text())
    texts = [read_scidtb(corpora / "scidtb/test/gold" / e["file"])[0].words for e in entries]
    found = ImpactConfig.read({"model": BERT}).build(spans=True).matrices(texts)
    found[0] = masking.span_impact(texts[0])
    for entry, matrix in zip(entries, found, strict=True):
        np.testing.assert_allclose(matrix, entry["impact"], atol=1e-3)


def test_real_roberta_matches_the_textbook_loop():
    roberta, words = PerturbedMasking("FacebookAI/roberta-base"), ["Fajitas", "<mask>", "rock"]
    checkpoint = roberta.checkpoint
    pieces, mask_id = checkpoint.align(words), checkpoint.tokenizer.mask_token_id
    assert checkpoint.tokenizer.decode(pieces.ids) == "<s> Fajitas <mask> rock</s>"
    assert mask_id not in pieces.ids
    expected = textbook_impact(checkpoint.load_encoder(), pieces, mask_id)
    np.testing.assert_allclose(roberta.impact(words), expected, atol=1e-3)


@pytest.mark.parametrize("pack", sorted(path.name for path in (paths.BUNDLED / "impact").iterdir()))
def test_a_sample_of_each_shipped_pack_can_be_recomputed(pack, request):
    if pack != "demo-exact":
        request.getfixturevalue("corpora")
    folder = paths.BUNDLED / "impact" / pack
    header, shipped = json.loads((folder / "recipe.json").read_text()), read_pack(folder)
    config = from_overrides("induce", [*header["command"].split()[2:], "impact.shipped=false"])
    settings = InduceConfig.read(resolve(config, config.hydra).settings)
    kind, split = load_texts(settings)
    texts = [part for text in split for part in text]
    impact = settings.impact.build(spans=kind.spans)
    assert impact.store(impact.reading).recipe == header["recipe"]
    assert not impact.store(impact.reading).packed
    held = {p.key: p for p in impact.align(texts) if p.key in shipped}
    assert len(held) == len(shipped) == header["shipped"] == header["texts"]
    for pieces in sorted((p for p in held.values() if p.units > 4), key=impact.masking.cost)[:2]:
        fresh = impact.masking.measure(pieces, [impact.reading])[impact.reading]
        np.testing.assert_allclose(shipped[pieces.key], fresh, atol=2e-4)


def test_the_default_command_learns_the_demo_and_computes_no_matrix(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "cache"))
    cli("train", "output_dir=run", "logger=csv", "trainer.max_epochs=8")
    assert not (tmp_path / "cache/impact").exists()
    assert json.loads(Path("run/result.json").read_text())["scores"]["accuracy"] > 0.6


def test_other_languages_work_with_a_multilingual_encoder(cli, write):
    foods, moods = ["суп", "汤", "σούπα", "Suppe"], {"отличный": 1, "难吃": -1, "κακή": -1}
    rows = [f"{food} {mood},{food},{moods[mood]}" for food in foods for mood in moods]
    file = write("a.csv", "\n".join(["text,aspect,label", *rows]))
    encoder = "google-bert/bert-base-multilingual-cased"
    cli(
        *("train", "data=custom", "output_dir=run", "logger=csv", "trainer.max_epochs=1"),
        f"data.train={file}",
        *(f"impact.model={encoder}", f"vectors.model={encoder}"),
    )
    assert absc.load("run").predict("这个汤很好", "汤").span == (2, 3)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("data=pud trees=right_chain protocol=paper", [35.0, 39.8, 41.1]),
        ("data=pud trees=left_chain protocol=paper", [10.7]),
        ("data=pud data.every=10 protocol=paper", [42.9, 53.2, 71.3]),
        ("data=pud data.every=10", [26.1, 42.6, 51.7]),
        ("data=wsj10 data.path={}/ptb-sample trees=right_branching", [58.6]),
        ("data=wsj10 data.path={}/ptb-sample trees=left_branching", [19.2]),
        ("data=scidtb trees=right_chain protocol=paper", [10.7]),
        ("data=scidtb trees=left_chain protocol=paper", [41.5]),
        ("data=scidtb trees=left_chain", [47.7]),
    ],
)
def test_probes_give_the_known_figures(cli, corpora, overrides, expected):
    cli("probe", *overrides.format(corpora).split(), "output_dir=run", "logger=csv")
    scores = json.loads(Path("run/result.json").read_text())["scores"].values()
    assert [round(100 * score, 1) for score in scores][: len(expected)] == expected


def test_cle_is_within_a_point_of_the_known_figure(cli, corpora):
    cli("probe", "data.every=10", "protocol=paper", "trees=cle", "output_dir=run", "logger=csv")
    scores = json.loads(Path("run/result.json").read_text())["scores"]
    assert scores["uas"] == pytest.approx(0.341, abs=0.01)


@pytest.mark.parametrize(
    ("name", "examples", "notes"),
    [
        ("semeval14/Restaurants_Train.xml.seg", 3608, []),
        ("semeval14/Restaurants_Test_Gold.xml.seg", 1120, []),
        ("semeval14/Laptops_Train.xml.seg", 2328, []),
        ("semeval14/Laptops_Test_Gold.xml.seg", 638, []),
        ("twitter/train.raw", 6248, [368]),
        ("twitter/test.raw", 692, [38]),
        ("mams/train.xml", 11186, []),
        ("mams/val.xml", 1332, []),
        ("mams/test.xml", 1336, []),
        ("other-formats/test.xml.dat", 1336, []),
        ("other-formats/Laptop_Train.xml", 2328, [45]),
        ("other-formats/Laptop_Test.xml", 638, [16]),
        ("other-formats/Laptops_Test_Data_phaseB.xml", 654, []),
        ("other-formats/ABSA16_Restaurants_Train_SB1_v2.xml", 1714, [627, 128 - 29, 29]),
    ],
)
def test_counts_of_the_real_sentiment_files(corpora, name, examples, notes):
    file = SentimentFile(corpora / name)
    lengths = [len(example.words) for example in file]
    assert (len(lengths), list(file.read_log.counts.values())) == (examples, notes)
    assert max(lengths) <= 100


@pytest.mark.parametrize(("name", "tested"), [("laptop", 638), ("twitter", 692), ("mams", 1336)])
def test_the_named_corpora_train(train, corpora, name, tested):
    sizes = train(f"data={name}", "trees=position", "+trainer.max_steps=2", "fit.score_every=2")
    assert sizes["details"]["examples"]["test"] == tested
    assert (sizes["details"]["examples"]["dev"] == 1332) == (name == "mams")


def test_counts_of_the_real_treebanks(corpora):
    sizes = {"de_pud": 1000, "en_pud": 1000, "en_ewt": 2077}
    for name, size in sizes.items():
        assert len(read_conllu(corpora / f"other-formats/{name}-ud-test.conllu")) == size
    sample = {"format": "penn", "path": corpora / "ptb-sample"}
    assert [len(treebank_of(**sample, longest=n).items) for n in (None, 10)] == [3914, 555]
    documents = treebank_of(format="scidtb", public="scidtb/test/gold").texts
    assert (len(documents), sum(map(len, documents))) == (152, 2118)
