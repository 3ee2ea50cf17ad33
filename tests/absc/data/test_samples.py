"""Small files of the kinds that are easy to misread."""

from pathlib import Path

import pytest

from absc.data.reading import SentimentFile, read_documents
from absc.document import examples_of
from trees import InputError

SAMPLES = Path(__file__).with_name("samples")
SIX = "soup+ bread- terrace+ waiter- fishpie+ coffee="
SIGNS = {"positive": "+", "negative": "-", "neutral": "=", None: "?"}
EXPECTED = {
    "multi-min.csv": "soup+",
    "cp1251-b.csv": "Суп+ Официант-",
    "sjis.csv": "スープ+ 店員-",
    "cp1252-de.csv": "Kuchen+ Käse-",
    "json_array.json": "rice+ naan-",
    "conflict.csv": "rice+ naan-",
    "doccano.jsonl": "rice+",
    "labelstudio.csv": "rice+",
    "null_target.csv": "rice+",
    "tagged.inference": "patio+ wifi-",
    "tagged_text.csv": "patio+ wifi-",
    "raw_three_line.seg": "soup- 屏幕+",
    "unmarked.seg": "Dessert+ tea-",
    "padding_label.seg": "lens+ cap- strap?",
    "two_markers_two_labels.seg": "fan- fan+",
    "utf16_with_term.csv": "terrace+",
    "inclusive_mention.jsonl": "服务员+",
    "extra-start-end.csv": SIX,
    "review_text.csv": SIX,
    "label-period.csv": SIX,
}


@pytest.fixture
def sample(read):
    return lambda name, **options: read((SAMPLES / name).read_bytes(), name=name, **options)


def aspects(examples):
    found = ((text[text.index("[") + 1 : text.index("]")], label) for text, label in examples)
    return " ".join(aspect.replace(" ", "") + SIGNS[label] for aspect, label in found)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_aspects_and_labels(sample, name):
    assert aspects(sample(name)) == EXPECTED[name]


def test_the_words(sample):
    assert sample("tagged.inference")[1][0] == "The patio was sunny but the [wifi] died ."
    assert sample("tagged_text.csv")[1][0] == "The [wifi] kept dropping ."
    assert [e.aspect for e in SentimentFile(SAMPLES / "raw_three_line.seg")] == [(5, 6), (5, 7)]


def test_the_messages(sample, read):
    with pytest.raises(InputError, match="0/1 are ambiguous.*mapping"):
        sample("binary01.seg")
    mapping = {0: "negative", 1: "positive"}
    assert aspects(sample("binary01.seg", labels=mapping)) == "hinge- lens+ strap-"
    assert aspects(sample("empty_aspect.seg", skip_invalid=True)) == "lens+ cap-"
    assert read.notes == "1 dropped: no aspect (first at line 5)"
    sample("two_markers_two_labels.seg")
    assert "one span has two labels" in read.notes


@pytest.mark.parametrize(
    ("name", "examples", "texts"),
    [
        ("arts/rest_test_enriched.json", 3530, 3530),
        ("arts/laptop_test_enriched.json", 1877, 1877),
        ("other-formats/dualgcn_laptop_test.json", 632, 409),
        ("aste/14lap/test_triplets.txt", 463, 328),
        ("other-formats/Restaurants_Train_v2.csv", 3602, 3693),
    ],
)
@pytest.mark.real
def test_counts_of_the_research_files(corpora, name, examples, texts):
    documents = list(SentimentFile(corpora / name).documents())
    usable = [aspect for d in documents for aspect in d.given]
    assert (len(usable), len(documents)) == (examples, texts)


@pytest.mark.parametrize(("suffix", "faults"), [(".atepc", 6), (".inference", 2)])
@pytest.mark.real
def test_pyabsas_copies_of_laptop_give_its_aspects(corpora, suffix, faults):
    """The copies have faults of their own, as `Firewire 80Negative` for `Firewire 800`."""
    name = "Laptops_Test_Gold.xml.seg"
    copy, named = (
        [
            ("".join(e.aspect_words), e.label)
            for e in examples_of(*read_documents([SentimentFile(path)], None))
        ]
        for path in (corpora / "other-formats" / (name + suffix), corpora / "semeval14" / name)
    )
    assert [label for _, label in copy] == [label for _, label in named]
    assert len(copy) == 638
    assert sum(own != theirs for own, theirs in zip(copy, named, strict=True)) == faults
