import json
import shutil
from pathlib import Path

import pytest

import absc
from absc.config.data import CorpusConfig, TreebankConfig
from absc.jobs.unlabelled import training_sentences
from tests import tiny
from tests.absc.probes.test_probes import conllu
from tests.building import corpus_of
from trees import DistilledTrees, InputError, RightChain
from trees.distill.student import Student

DEMO = {"source": "bundled", "train": "demo/train.csv", "test": "demo/test.csv"}
TEXT = "The soup was cold. We liked the bread!\nGreat service and a nice view\n"


@pytest.fixture
def distill(cli, bert):
    def run(*overrides, folder="parser", code=0):
        small = [f"impact.model={bert}", "layers=[1,2]", "student.learning_rate=0.03"]
        small += ["student.least_steps=20"]
        run.printed = cli("distill", *small, f"output_dir={folder}", *overrides, code=code)
        return None if code else json.loads(Path(folder, "result.json").read_text())

    return run


@pytest.fixture
def plain(write):
    return ["data=custom", f"data.train={write('text.txt', TEXT)}"]


def weights(folder):
    return Path(folder, "parser.safetensors").read_bytes()


def test_the_student_follows_its_teacher_on_unseen_sentences(distill):
    unseen = list({example.words for example in corpus_of(**DEMO).test.examples})
    distill("trees=right_chain")
    assert DistilledTrees("parser").parse(unseen) == RightChain().parse(unseen)
    assert DistilledTrees("parser").control is None
    with pytest.raises(InputError, match="holds no control"):
        DistilledTrees("parser", control=True)


def test_the_control_is_the_parser_that_the_teachers_control_teaches(distill, plain):
    assert distill(*plain)["details"]["taught"]["sentences"] == 3
    distill(*plain, "trees=content_control", folder="control")
    assert Path("parser/control.safetensors").read_bytes() == weights("control")
    assert weights("parser") != weights("control")


def test_gold_heads_are_never_used(distill, write):
    for name, tree in {"a": "the/2 soup/3 cooled/0", "b": "the/0 soup/1 cooled/1"}.items():
        distill("data=treebank", f"data.path={write(f'{name}.conllu', conllu(tree))}", folder=name)
    assert weights("a") == weights("b")
    distill("trees=given", code=1)
    assert "Use another tree source" in distill.printed.err


def test_no_corpus_brings_in_a_sentence_that_another_is_scored_on(write):
    corpus = corpus_of(**DEMO)
    leak = " ".join(f"{word.upper()}/{n}" for n, word in enumerate(corpus.test.examples[0].words))
    treebank = TreebankConfig(format="conllu", path=str(write("t", conllu(leak, "new/0 one/1"))))
    found = training_sentences([treebank, CorpusConfig(**DEMO)])
    expected = {("new", "one"), *(example.words for example in corpus.train.examples)}
    assert sorted(found) == sorted(expected)


def test_the_text_may_come_from_several_corpora(distill, plain):
    result = distill("data=[demo,custom]", plain[1], "trees=right_chain", "student.rounds=1")
    in_demo = {example.words for example in corpus_of(**DEMO).train.examples}
    assert result["details"]["taught"]["sentences"] == len(in_demo) + 3


def test_long_sentences_are_counted_and_left_out(distill, plain):
    assert distill(*plain, "max_words=5")["details"]["taught"]["sentences"] == 2
    assert "Left out 1 sentences" in distill.printed.err
    distill(*plain, "max_words=2", code=1)
    assert "Every sentence is past max_words=2" in distill.printed.err


def test_a_stopped_job_continues_at_its_round(distill, plain, monkeypatch):
    job, fit, seeds = [*plain, "trees=random", "student.rounds=3"], Student._fit, []
    distill(*job, folder="unbroken")

    def stopping_once(student, trees, seed):
        seeds.append(seed)
        if seeds == [0, 1]:
            raise KeyboardInterrupt
        return fit(student, trees, seed)

    monkeypatch.setattr(Student, "_fit", stopping_once)
    distill(*job, code=130)
    distill(*job)
    assert seeds == [0, 1, 1, 2]
    assert weights("parser") == weights("unbroken")
    distill(*job)
    assert "Already finished" in distill.printed.err
    Path("parser/parser.safetensors").write_bytes(b"cut")
    distill(*job)
    assert weights("parser") == weights("unbroken")


def test_a_moved_or_other_encoder_is_named(distill, plain, bert, tmp_path):
    shutil.copytree(bert, "first")
    distill(*plain, "encoder.model=first", "trees=content_control")
    expected = DistilledTrees("parser").parse([["good", "soup", "!"]])
    Path("first").rename("moved")
    assert DistilledTrees("parser", encoder="moved").parse([["good", "soup", "!"]]) == expected
    with pytest.raises(InputError, match="is not the one that the parser was trained on"):
        DistilledTrees("parser", encoder=tiny.save("bert", tmp_path / "other", seed=1))


def test_a_run_keeps_its_parser(distill, train):
    distill("trees=content_control")
    train("trees=distilled", "trees.path=parser", "model=asgcn")
    words = ["The", "soup", "was", "cold", "."]
    (expected,) = DistilledTrees("parser").parse([words])
    distill("trees=distilled", "trees.path=parser", code=1)
    assert "replace its own trees.path" in distill.printed.err
    shutil.rmtree("parser")
    assert absc.load("run").predict("The soup was cold.", "soup").tree == expected
