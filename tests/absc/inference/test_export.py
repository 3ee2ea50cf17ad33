"""An exported model against its run, and its graphs against the networks that they mirror."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import absc
from absc.exporting.encoder import encoder_graph
from absc.exporting.heads import head_graphs
from absc.inference import loading, onnx_runtime, predictor
from absc.inference.exported import read_export, read_hashes
from absc.models.span_network import SpanHeads, SpanNetwork, TorchBackend
from absc.runs.card import card_text
from absc.runs.result import read_result
from absc.runs.saved_model import load_model
from absc.scheme import Scheme
from tests import STORED, pages, tiny
from tests.absc.cli.test_predict import printed, save
from trees.encoder.checkpoint import Checkpoint

RELEASED = STORED.with_name("v1-bf773a9") / "runs"
TEXTS = [
    "the soup was cold but the waiter was lovely",
    "very rude a b",
    "",
    "no bread c d. <b>The  SOUP</b> was lovely but the [SEP] bread was cold 😀",
    "the soup was cold but " * 40,
]


def run_graph(graph, **inputs):
    return onnxruntime.InferenceSession(graph).run(None, inputs)


def rows(opinions):
    return [(o.aspect, o.start, o.opinion, o.label, o.category) for o in opinions]


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_the_int8_encoder_follows_the_stock_model(kind, tmp_path):
    checkpoint = Checkpoint(tiny.save(kind, tmp_path, initializer_range=0.1))
    sample, *others = (checkpoint.tokenizer(text)["input_ids"] for text in TEXTS[:3])
    graph = encoder_graph(checkpoint.load_frozen_encoder(), tiny.WINDOW, [sample], {})
    stock = checkpoint.load_encoder().requires_grad_(False)
    for ids in (*others, (sample * 9)[: tiny.WINDOW]):
        (states,) = run_graph(graph, ids=np.array([ids]))
        expected = stock(torch.tensor([ids])).last_hidden_state.numpy()
        assert np.linalg.norm(states - expected) < 0.015 * np.linalg.norm(expected)


@pytest.mark.parametrize(("pooling", "scheme"), [("max", 1), ("mean", 2)])
@torch.inference_mode()
def test_the_heads_equal_the_networks(bert, pooling, scheme):
    schemes = [Scheme(), *(Scheme(opinions=True, categories=list(c)) for c in ("ab", "cde"))]
    encoder = Checkpoint(bert).load_frozen_encoder()
    network = SpanNetwork(encoder, SpanHeads(encoder.config.hidden_size, 3, schemes, pooling, 0))
    backend = TorchBackend(network, scheme)
    graphs = head_graphs(network.output.of_scheme(schemes[scheme]))
    generator, categories = np.random.default_rng(0), len(schemes[scheme].categories)
    states, tags, _ = backend.tag(generator.integers(5, 40, (2, 50)), np.array([50, 50]))
    assert np.allclose(run_graph(graphs["tagger.onnx"], states=states.numpy())[0], tags, atol=1e-5)

    aspects = {"rows": np.array([1, 0, 1]), "aspect_mask": generator.random((3, 50)) < 0.2}
    aspects["weights"] = generator.random((3, 50), np.float32) * np.float32([[1], [0], [1]])
    (labels,) = run_graph(graphs["classifier.onnx"], states=states.numpy(), **aspects)
    assert np.allclose(labels, backend.classify(states, **aspects), atol=1e-5)

    spans = [(0, 1), (1, 2), (2, 5), (4, 6), (8, 9), (15, 18), (31, 32), (48, 50)]
    pairs = np.array([(row, *a, *b) for row, a, b in product((0, 1), spans, spans)])
    ours = run_graph(graphs["linker.onnx"], states=states.numpy(), pairs=pairs)
    labels, scores = backend.link(states, pairs)
    assert np.allclose(ours[0], labels, atol=1e-4)
    assert np.allclose(ours[1], scores[:, :categories], atol=1e-4)


def test_the_export_gives_the_runs_opinions(quad_run, exported):
    run, export = absc.load(quad_run), absc.load(exported)
    assert (export.labels, export.layers) == (run.labels, {"opinions", "categories"})
    expected, found = (model.extract_many(TEXTS[:3]) for model in (run, export))
    assert list(map(rows, found)) == list(map(rows, expected))
    assert [[(o.aspect, o.opinion, o.label) for o in group] for group in found] == [
        [("soup", "cold", "negative"), ("waiter", "lovely", "positive")],
        [(None, "rude", "negative")],
        [],
    ]
    theirs, ours = (model.predict(TEXTS[3], "SOUP") for model in (run, export))
    assert (rows([ours]), ours.words, ours.span) == (rows([theirs]), theirs.words, theirs.span)
    assert ours.probabilities == pytest.approx(theirs.probabilities, abs=0.05)

    agreement = read_export(exported).agreement
    assert agreement.same_opinions > 0.95 * agreement.opinions > 100
    assert agreement.describe().partition(" of the run")[0] in (exported / "README.md").read_text()


def test_the_card_names_the_corpora_that_were_learnt_and_their_licences(quad_run):
    result = read_result(quad_run)
    mams, laptop = ({"source": "public", "train": f} for f in (["mams/train.xml"], "absent"))
    result.config |= {"other_data": {"mams": mams, "laptop": laptop}, "data_weights": [1, 2, 0]}
    table = card_text(result).partition("## Training data")[2].partition("## Scores")[0]
    assert [name in table for name in ("custom", "Apache", "laptop")] == [True, True, False]


def test_no_bit_of_a_prediction_depends_on_other_rows_or_on_threads(cli, exported, monkeypatch):
    model = absc.load(exported)
    alone = [model.extract(text) for text in TEXTS]
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert model.extract_many([*TEXTS[::-1], *TEXTS]) == [*alone[::-1], *alone]

    given = [[TEXTS[0], "soup"], [TEXTS[3], "SOUP"], [TEXTS[0], "waiter"], [TEXTS[0], "the waiter"]]
    together = model.predict_file(save("a.csv", ["text", "aspect"], *given))
    assert [o.probabilities for o in together] == [model.predict(*g).probabilities for g in given]


def test_predict_and_evaluate_import_no_torch(quad_run, exported, tmp_path):
    data = quad_run.with_name("quads.tsv")
    commands = [
        ["predict", str(exported), "--text", TEXTS[0], "--explain"],
        ["evaluate", str(exported), str(data), "--out", str(tmp_path)],
    ]
    program = (
        f"import sys; from absc.cli.main import main; [main(c) for c in {commands}]; "
        "print({'torch', 'transformers', 'onnx', 'onnxruntime'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.splitlines()[-1] == "{'onnxruntime'}"
    ours, theirs = json.loads((tmp_path / "result.json").read_text()), absc.evaluate(quad_run, data)
    assert ours["scores"]["quad_f1"] == pytest.approx(theirs.scores["quad_f1"], abs=0.03)
    assert ours["caveats"] == theirs.caveats
    assert "trained on examples" in ours["caveats"][-1]
    assert ours["row"]["model"].endswith("int8")
    assert read_hashes(exported) == load_model(quad_run).sentence_hashes


def test_with_no_run_the_ready_model_predicts(cli, exported, monkeypatch, capsys):
    monkeypatch.setattr(loading, "READY", exported)
    assert [row["aspect"] for row in printed(cli("predict", "--text", TEXTS[0]))] == [
        "soup",
        "waiter",
    ]
    exec(*pages.blocks(pages.section("python.md", "## Predict"), "python"))
    assert "'negative': 0." in capsys.readouterr().out
    model = absc.load()
    assert model.extract_many(iter(TEXTS[:1])) == [absc.load(exported).extract(TEXTS[0])]
    for texts, message in (("the soup", "list of texts"), (["a", 5], "index 1 is 5")):
        with pytest.raises(absc.InputError, match=message):
            model.extract_many(texts)


def test_a_missing_ready_model_says_what_to_do(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(loading, "READY", tmp_path / "ready")
    assert "Install absc again" in cli("predict", "--text", "Too dear.", code=1).err


def test_a_foreign_text_in_a_list_gets_no_opinions_and_a_warning(exported, monkeypatch):
    model, warnings = absc.load(exported), []
    monkeypatch.setattr(model, "_languages", ["en"])
    monkeypatch.setattr(
        predictor.log, "warning", lambda text, *parts: warnings.append(text % parts)
    )
    english, german = model.extract_many([TEXTS[0], "Wir würden die soup nicht wieder bestellen."])
    assert (len(english), german) == (2, [])
    assert "first at index 1" in warnings[0]


def test_a_released_run_is_exported_and_the_users_files_stay(cli, write):
    run, notes = RELEASED / "span", write("out/README.md", "Mine.")
    reviews = save("a.csv", ["Comment", "Note"], ["The soup was lovely.", "a"], ["", "b"])
    export = "export", run, "--out", "out", "--check", reviews, "--columns", "text=Comment"
    assert "--overwrite" in cli(*export, code=1).err
    assert [path.name for path in Path("out").iterdir()] == ["README.md"]
    notes.rename("out/notes.md")
    for _ in range(2):
        assert cli(*export).out.startswith("On 1 texts of a.csv, the export gives")
    assert Path("out/notes.md").read_text() == "Mine."
    text = "The soup was lovely."
    assert rows(absc.load("out").extract(text)) == rows(absc.load(run).extract(text))

    assert "folder of its own" in cli("export", run, "--out", run, "--overwrite", code=1).err
    assert "is a file" in cli("export", run, "--out", reviews, "--overwrite", code=1).err
    assert "already" in cli("export", "out", "--out", "again", code=1).err


def test_what_cannot_be_exported_is_refused(cli, encoders):
    def refusal(run, *options):
        return cli("export", run, "--out", "out", *options, code=1).err

    assert "one of model=pwcn" in refusal(RELEASED / "pwcn")
    assert "The scheme must be" in refusal(RELEASED / "span", "--scheme", "mams")
    run = shutil.copytree(RELEASED / "span", Path("run"))
    config = json.loads((run / "encoder/config.json").read_text())
    (run / "encoder/config.json").write_text(json.dumps(config | {"hidden_act": "relu"}))
    assert "architecture of BERT or RoBERTa" in refusal(run)
    saved = json.loads((run / "model.json").read_text())
    saved["recipe"]["trees"] = {"tree_source": "left_chain"}
    (run / "model.json").write_text(json.dumps(saved))
    assert "trees=none" in refusal(run)
    assert not Path("out").exists()


def test_a_damaged_or_later_export_is_named(cli, exported):
    def refusal(*options):
        return cli("predict", folder, "--text", "the soup", *options, code=1).err

    folder = shutil.copytree(exported, Path("copy"))
    assert "runs on the CPU" in refusal("--device", "cuda")
    assert "no trees" in refusal("--trees", "a.conllu")
    (folder / "linker.onnx").unlink()
    assert "lacks linker.onnx" in refusal()
    (folder / "encoder.onnx").write_bytes((folder / "encoder.onnx").read_bytes()[:-9])
    assert "encoder.onnx is damaged" in refusal()
    (folder / "export.json").write_text('{"format": 3}')
    assert "from a later absc" in refusal()


@pytest.mark.parametrize(
    "change",
    [{"labels": ["positive", "negative"]}, {"room": 7}, {"format": 1}, {"checksum": None}],
)
def test_a_change_to_export_json_is_found(exported, tmp_path, change):
    content = json.loads((exported / "export.json").read_text())
    (tmp_path / "export.json").write_text(json.dumps(content, sort_keys=True, indent=4))
    assert read_export(tmp_path) == read_export(exported)
    (tmp_path / "export.json").write_text(json.dumps(content | change))
    with pytest.raises(absc.InputError, match="export.json is damaged"):
        read_export(tmp_path)


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux has affinity")
def test_threads_follow_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5})
    assert onnx_runtime._threads() == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert onnx_runtime._threads() == 3


def test_a_pickled_export_needs_no_folder(exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "copy")
    model = absc.load(folder)
    pickled = pickle.dumps(model)
    shutil.rmtree(folder)
    again = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert again.extract_many(TEXTS) == model.extract_many(TEXTS)


def test_the_pickled_ready_model_is_that_of_the_other_install(exported, tmp_path, monkeypatch):
    here, there = (shutil.copytree(exported, tmp_path / name) for name in ("here", "there"))
    monkeypatch.setattr("absc.inference.exported.READY", here)
    model = absc.load(here)
    pickled = pickle.dumps(model)
    assert len(pickled) < 5000
    shutil.rmtree(here)
    monkeypatch.setattr("absc.inference.exported.READY", there)
    assert pickle.loads(pickled).extract(TEXTS[0]) == model.extract(TEXTS[0])
    monkeypatch.setattr("absc.inference.exported.READY", loading.READY)
    with pytest.raises(absc.InputError, match="another ready model"):
        pickle.loads(pickled)
