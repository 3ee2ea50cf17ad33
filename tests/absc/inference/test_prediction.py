import csv
import json
import shutil
from pathlib import Path

import pytest
import torch

import absc
from absc import paths
from absc.inference.predictor import _CHUNK
from tests import tiny

TEST_FILE = paths.BUNDLED / "demo" / "test.csv"


def labels_of(result):
    return [result["predictions"]["labels"][n] for n in result["predictions"]["predicted"]]


def printed(output):
    return [json.loads(line) for line in output.out.splitlines()]


@pytest.mark.parametrize(
    "overrides", [[], ["trees=random", "seed=3"], ["vectors=bert"], ["model=lstm"]]
)
def test_a_moved_run_reproduces_its_test_predictions(
    cli, train, bert, tmp_path, monkeypatch, overrides
):
    local = shutil.copytree(bert, tmp_path / "local")
    result = train(
        f"impact.model={local}",
        f"vectors.model={local}",
        "max_words=9",
        "trainer.max_epochs=4",
        *overrides,
    )
    before = printed(cli("predict", "run", TEST_FILE))
    shutil.rmtree(local)
    Path("run").rename("moved")
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "empty"))
    assert printed(cli("predict", "moved", TEST_FILE)) == before
    assert [row["label"] for row in before] == labels_of(result)


def test_unseen_words_get_their_vectors_from_the_runs_own_copy(train, write):
    words = sorted({word.lower() for word in TEST_FILE.with_name("train.csv").read_text().split()})
    table = write("v.txt", "".join(f"{word} {len(word)} 1\n" for word in [*words, "unseen"]))
    train("vectors=file", f"vectors.path={table}", "trees=position", drop="vectors")
    table.unlink()
    model = absc.load("run")
    seen, unseen, absent = (
        model.predict(f"a very {word} soup", "soup").probabilities
        for word in ("lovely", "unseen", "absent")
    )
    assert seen == unseen != absent


def test_text_prediction_and_repeated_aspects(cli, trained):
    text = ["predict", trained, "--text", "Good fish, bad fish", "--aspect", "fish"]
    assert "occurs 2 times" in cli(*text, code=1).err
    (by_ordinal,), (by_start,) = (
        printed(cli(*text, *o)) for o in (["--ordinal", 1], ["--start", 15])
    )
    assert by_ordinal == by_start
    assert (by_start["aspect"], by_start["span"]) == ("fish", [4, 5])
    assert sum(by_start["probabilities"].values()) == pytest.approx(1)


def test_odd_text_works_and_stays_text(cli, trained, write):
    texts = [
        "=SUM(A1) fish",
        "[MASK] fish $T$",
        "👩‍🍳\u200b fish",
        "fish",
        "${oc.env:HOME} \x1b[31m\x9b fish",
    ]
    file = write("odd.csv", "text,aspect\n" + "".join(f"{text},fish\n" for text in texts))
    output = cli("predict", trained, file)
    assert [row["aspect"] for row in printed(output)] == ["fish"] * 5
    assert "HOME" in output.out
    assert not {"\x1b", "\x9b"} & set(output.out + output.err)
    cli("predict", trained, file, "--out", "labels.csv")
    rows = list(csv.DictReader(Path("labels.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0]["text"] == "'=SUM(A1) fish"
    cli("predict", trained, "--text", r"$T$ \frac{ fish", "--aspect", "fish", "--draw", "tree.svg")
    assert ">$T$<" in Path("tree.svg").read_text()


def test_long_text_is_cut_to_the_window(trained):
    text = "zzz qqq. " * 5000 + "Good fish. " + "zzz. " * 5000
    prediction = absc.load(trained).predict(text, "fish")
    assert prediction.words[slice(*prediction.span)] == ("fish",)
    assert 20 < len(prediction.words) < tiny.WINDOW
    assert prediction.words[-1] == "."


def test_files_stream_but_the_command_checks_them_first(cli, trained, write):
    file = write("big.csv", "text,aspect\n" + "good fish,fish\n" * (_CHUNK + 1) + "good,fish\n")
    assert next(absc.load(trained).predict_file(file)).line == 2
    assert cli("predict", trained, file, code=1).out == ""
    rows = printed(cli("predict", trained, file, "--skip-invalid"))
    assert [row["skipped"] for row in rows] == [None] * (_CHUNK + 1) + ["aspect not found"]


def test_loading_runs_no_stored_code(trained):
    class Payload:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    torch.save(Payload(), "run/weights.pt")
    with pytest.raises(absc.InputError, match="more than weights"):
        absc.load(trained)
    saved = json.loads(Path("run/model.json").read_text())
    saved["recipe"]["trees"] = {"_target_": "os.mkdir", "path": "ran"}
    Path("run/model.json").write_text(json.dumps(saved))
    with pytest.raises(absc.InputError, match="trust"):
        absc.load(trained)
    assert not Path("ran").exists()


def test_runs_that_cannot_be_loaded(cli, trained):
    tiny.save("bert", next(Path("run/inputs/0").iterdir()), seed=5)
    assert "not those that run was trained on" in cli("predict", trained, TEST_FILE, code=1).err
    Path("run/model.json").write_text('{"format": 3}')
    assert "from a later absc" in cli("predict", trained, TEST_FILE, code=1).err
    assert "Did you mean run?" in cli("predict", ".", TEST_FILE, code=1).err


def test_outside_trees_train_and_predict(cli, train, bert, write):
    cli("induce", f"impact.model={bert}", "save_trees=all.conllu")
    from_file = train("trees=conllu", "trees.path=all.conllu")
    assert from_file["predictions"] == train(folder="eisner")["predictions"]
    new = ["predict", "run", "--text", "Wow", "--aspect", "Wow"]
    assert "keeps no copy of that text" in cli(*new, code=1).err
    write("new.csv", "text,aspect\nWow,wow")
    unlabelled = ["data=custom", "data.train=new.csv"]
    cli("induce", f"impact.model={bert}", *unlabelled, "trees=position", "save_trees=new.conllu")
    cli(*new, "--trees", "new.conllu")
    assert "has no tree for 1 of 1" in cli(*new, "--trees", "all.conllu", code=1).err


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_fine_tune_then_induce_then_train(cli, train, encoders, kind, tmp_path, monkeypatch):
    monkeypatch.setenv("ABSC_CACHE_DIR", str(tmp_path / "cache"))
    base = encoders[kind]
    tuned = train("model=bert", f"model.encoder={base}", folder="tuned", drop=("model", "impact"))
    assert not (tmp_path / "cache").exists()
    assert [row["label"] for row in printed(cli("predict", "tuned", TEST_FILE))] == labels_of(tuned)

    cli("show", "good fish", "--model", base)
    cli("show", "good fish", "--model", "tuned")
    assert len(list((tmp_path / "cache").rglob("*.npz"))) == 2
    cli("induce", "impact.model=tuned")
    assert (
        "language-model head"
        in cli("induce", "impact.model=tuned", "impact.metric=prob", code=1).err
    )
    treebank = ["data=treebank", "data.path=trees.conllu", "impact.model=tuned", "logger=csv"]
    cli("induce", "impact.model=tuned", "save_trees=trees.conllu")
    assert "UAS 100.0" in cli("probe", *treebank).out

    assert "replace its own" in cli("probe", *treebank, "output_dir=tuned", code=1).err
    result = train("impact.model=tuned")
    shutil.rmtree("tuned")
    assert [row.label for row in absc.load("run").predict_file(TEST_FILE)] == labels_of(result)
    assert "not a finished model=bert run" in cli("induce", "impact.model=run", code=1).err
