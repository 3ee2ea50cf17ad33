"""An experiment that would test nothing, or use tools for another language, is refused."""

import json
from pathlib import Path

import pytest
import spacy

import absc
from absc.config.compose import from_mapping
from absc.jobs.mismatches import language_caveats
from absc.jobs.runner import create_job
from tests import STORED
from trees import BySentence, InputError, Tree

FOODS = ["Suppe", "Pizza", "Bedienung", "Vorspeise", "Terrasse", "Rechnung"]
MOODS = {"wirklich ausgezeichnet": "positive", "leider überhaupt nicht gut": "negative"}
ROWS = [
    (f"Die {food} war {when} {mood}", food, label)
    for food in FOODS
    for when in ("gestern", "auch diesmal")
    for mood, label in MOODS.items()
]
GERMAN = [text for text, *_ in ROWS]
ENGLISH = [f"The {food} was very good and we would have it again" for food in FOODS]


@pytest.fixture
def german(write):
    file = write("de.csv", "\n".join(["text,aspect,label", *map(",".join, ROWS)]))
    return ["data=custom", f"data.train={file}"]


@pytest.fixture
def caveats(encoders):
    """Those of a job whose encoder, unless it is named, has no language."""

    def check(settings, *groups):
        neutral = {"impact.model": encoders["roberta"]}
        if "vectors" not in settings:
            neutral["vectors.model"] = encoders["roberta"]
        composed = from_mapping("train", neutral | settings | {"any_language": True})
        return language_caveats(create_job("train", composed, True).config, groups)

    return check


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("-m model=bert trees=position,spacy", "model=bert reads no trees, so trees=position"),
        ("model=lstm trees=eisner", "trees=eisner would change nothing"),
        ("model.proximity=false trees=spacy", "trees=spacy would change nothing"),
        ("model=span vectors=glove", "vectors=glove would change nothing"),
        ("-m trees=position impact=exact,fast", "impact=exact,fast would give the same job"),
        ("-m model.decay=0.5,0.7 seed=0,1", "model.decay=0.5,0.7 would give the same job"),
    ],
)
def test_a_choice_that_nothing_reads_is_an_error(cli, overrides, message):
    assert message in cli("train", *overrides.split(), code=1).err
    assert not Path("outputs").exists()


def test_python_names_its_choices_too():
    with pytest.raises(InputError, match="reads no trees"):
        absc.train({"model": "lstm", "trees": "spacy"})
    for settings in ({"model": "lstm"}, {"model": "lstm", "trees": "none"}):
        assert "trees" not in create_job("train", from_mapping("train", settings), True).names


@pytest.mark.parametrize("name", ["distances", "arcs"])
def test_a_tree_whose_own_distances_would_be_ignored_is_refused(name):
    class Source:
        kind = type("Flat", (Tree,), {"note": "Other attributes do no harm."})

        def parse(self, sentences):
            return [self.kind([-1, 0]) for _ in sentences]

    assert [tree.heads for tree in BySentence(Source()).parse([["good", "soup"]])] == [(-1, 0)]
    own = {"distances": lambda *_: [0, 1], "arcs": [(1, 0)]}
    Source.kind = type("Flat", (Tree,), {name: own[name]})
    with pytest.raises(InputError, match=f"Flat, which overrides `{name}`"):
        BySentence(Source()).parse([["good", "soup"]])


@pytest.mark.parametrize(
    ("settings", "tool"),
    [
        ({"trees": "content"}, "trees.language"),
        ({"trees": "content_control"}, "trees.language"),
        ({"trees": "distilled"}, "the distilled parser"),
        ({"trees": "distilled_small"}, "the distilled parser"),
        ({"trees": "opinions", "trees.run": STORED / "../v2-832808e/runs/span"}, "trees.run"),
        ({"trees": "position", "vectors": "glove"}, "vectors=glove"),
    ],
)
def test_english_tools_are_told_from_german_text(caveats, settings, tool):
    assert caveats(settings, ENGLISH, GERMAN) == [
        f"{tool} is for English, and the data has text in German"
    ]
    assert caveats(settings, [*ENGLISH, GERMAN[0]]) == []


def test_a_tool_for_the_data_passes_and_is_wrong_for_english(caveats, tmp_path, write):
    spacy.blank("de").to_disk(tmp_path / "de")
    words = " ".join(GERMAN).split()
    vectors = write("de.txt", "".join(f"{word} 0.5 0.5\n" for word in words))
    for settings, tool in [
        ({"trees": "content", "trees.language": "de"}, "trees.language"),
        ({"trees": "spacy", "trees.pipeline": tmp_path / "de"}, "trees.pipeline"),
        ({"vectors": "spacy", "vectors.pipeline": tmp_path / "de"}, "vectors.pipeline"),
        ({"vectors": "file", "vectors.path": vectors}, "vectors.path"),
    ]:
        assert caveats(settings, GERMAN) == []
        assert caveats(settings, ENGLISH) == [
            f"{tool} is for German, and the data has text in English"
        ]


def test_training_names_each_setting_and_one_option_allows_them(cli, small, train, german):
    refused = cli("train", *small, *german, code=1).err
    assert all(name in refused for name in ("impact.model is", "vectors.model is", "any_language"))
    result = train(*german, "trees=position", "any_language=true")
    assert result["caveats"][0] == "vectors.model is for English, and the data has text in German"
    assert result["caveats"][0] in train.out


def test_every_other_job_checks_its_language(cli, bert, german):
    cli("induce", *german, f"impact.model={bert}", "trees=position", "save_trees=de.conllu")
    probe = ["probe", "data=treebank", "data.path=de.conllu", "logger=csv", "trees=content_control"]
    for job, setting in [
        (probe, "trees.language"),
        (["induce", *german, f"impact.model={bert}"], "impact.model"),
        (["distill", *german, f"impact.model={bert}", "layers=[1]"], "encoder.model"),
        (["adapt", *german, f"encoder.model={bert}"], "encoder.model"),
        (["train", *german, "model=bert", f"model.encoder={bert}"], "model.encoder"),
    ]:
        assert f"{setting} is for English" in cli(*job, code=1).err
    cli(*probe, "any_language=true", "output_dir=run")
    assert "text in German" in json.loads(Path("run/result.json").read_text())["caveats"][0]


def test_a_distilled_parser_refuses_an_encoder_that_it_would_not_read(cli, encoders):
    parser = STORED / "../v2-832808e/parser"
    source = [f"trees.path={parser}", f"trees.encoder={STORED / 'workspace/bert'}"]
    job = ["induce", "trees=distilled", *source, "save_trees=a.conllu"]
    assert "would change no tree" in cli(*job, f"impact.model={encoders['roberta']}", code=1).err
    cli(*job, f"impact.model={STORED / 'workspace/bert'}")


@pytest.mark.real
def test_real_encoders_show_their_language(caveats):
    def check(name):
        return caveats({"trees": "position", "vectors.model": f"google-bert/{name}"}, GERMAN)

    assert check("bert-base-uncased") == [
        "vectors.model is for English, and the data has text in German"
    ]
    assert check("bert-base-multilingual-cased") == []
