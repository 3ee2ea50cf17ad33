"""The model that ships in data/ready."""

import json
import shutil

import pytest

import absc
from absc import paths
from absc.inference.exported import READY, read_hashes
from benchmarks import ready_scores
from tests import ROOT

CHECKS = [
    line.split("\t")
    for line in (paths.BUNDLED / "statements" / "checks.tsv").read_text("utf-8").splitlines()
]
COMPLAINTS = {
    "de": "Das Paket ist nach drei Wochen immer noch nicht angekommen.",
    "es": "Me cobraron dos veces el mismo pedido.",
    "fr": "Nous avons attendu une heure et personne n'est venu.",
    "nl": "De app crasht elke keer als ik wil betalen.",
    "pt": "O quarto estava sujo e ninguém resolveu o problema.",
    "sv": "Personalen var otrevlig och maten var kall.",
    "ru": "Заказ привезли на два часа позже.",
    "tr": "Yemekler soğuk geldi ve garson çok kabaydı.",
    "ar": "الغرفة كانت متسخة والخدمة بطيئة جدا.",
    "zh": "快递太慢了，客服态度也很差。",
    "ja": "部屋が汚くて、スタッフの対応も悪かったです。",
    "ko": "배송이 너무 늦고 상자도 찢어져 있었어요.",
}


@pytest.fixture(scope="module")
def model():
    return absc.load()


def labels(opinions):
    return {opinion.label for opinion in opinions}


def test_it_is_at_most_45_mb():
    assert 0 < sum(file.stat().st_size for file in READY.iterdir()) <= 45e6


def test_it_finds_aspects_their_opinions_and_implicit_aspects(model):
    opinions = model.extract("The soup was cold, but the staff are lovely. Way too expensive.")
    assert [(o.aspect, o.label) for o in opinions] == [
        ("soup", "negative"),
        ("staff", "positive"),
        (None, "negative"),
    ]
    assert [o.opinion.split()[-1] for o in opinions] == ["cold", "lovely", "expensive"]
    assert all(0.5 < opinion.confidence < 1 for opinion in opinions)


@pytest.mark.parametrize(("text", "label"), CHECKS)
def test_it_hears_what_happened_and_what_is_asked_for(model, text, label):
    assert labels(model.extract(text)) == {label}
    assert not read_hashes(READY)["train"].overlaps(text)


def test_narration_gives_nothing(model):
    assert model.extract("We flew from Leeds on a Tuesday. I bought it for my son.") == []


@pytest.mark.parametrize("text", COMPLAINTS.values(), ids=COMPLAINTS)
def test_it_reads_twelve_more_languages_with_no_unknown_subword(model, text):
    assert "negative" in labels(model.extract(text))
    (passage,) = model.runtime.splitter.passages(f"{text[:-1]}😡👍🙂")
    assert model.runtime.splitter.unknown not in passage.ids


def test_another_language_is_refused(model):
    with pytest.raises(absc.InputError, match="Finnish"):
        model.extract("Ruoka oli kylmää ja palvelu todella hidasta koko illan ajan.")


def test_it_labels_a_given_aspect_and_says_why(model):
    text = "The screen is gorgeous, but the battery is awful."
    screen, battery = (model.predict(text, a, explain=True) for a in ("screen", "battery"))
    assert (screen.label, screen.evidence[0].word) == ("positive", "gorgeous")
    assert (battery.label, battery.evidence[0].word) == ("negative", "awful")
    assert model.predict("Please add a dark mode.", "dark mode").label != "request"


def test_a_run_on_the_trees_of_the_earlier_ready_model_opens_and_warns(tmp_path, caplog):
    run = shutil.copytree(ROOT / "tests/stored/v2-832808e/runs/opinions", tmp_path / "run")
    saved = json.loads((run / "model.json").read_text())
    saved["recipe"]["trees"]["run"] = None
    (run / "model.json").write_text(json.dumps(saved))
    assert absc.load(run).predict("The soup was lovely.", "soup").tree
    assert "The tree source has changed" in caplog.text


@pytest.mark.real
def test_it_scores_what_its_card_says(corpora):
    """Processors round int8 differently, which moves a few predictions."""
    _, (name, _, *scores, _) = ready_scores.on_sets(None, "familiar")
    card = (READY / "README.md").read_text("utf-8")
    complaint, praise = card.partition(f"| {name} |")[2].split("|")[1:3]
    assert list(map(float, scores[:2])) == pytest.approx([float(complaint), float(praise)], abs=1.5)
