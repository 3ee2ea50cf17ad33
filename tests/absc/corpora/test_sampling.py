import pytest

import absc
from tests.building import corpus_of


def test_a_share_is_whole_sentences_and_lies_inside_a_larger_one():
    corpus = corpus_of(train="demo/train.csv", test="demo/test.csv", source="bundled")
    small, large, whole = (corpus.with_share(share) for share in (0.2, 0.5, 1))
    few, more, every = ({e.sentence for e in own.train.examples} for own in (small, large, whole))
    assert few < more < every
    assert len(few) == round(0.2 * len(every))
    assert small.train.examples == [
        example for example in corpus.train.examples if example.sentence in few
    ]
    assert {document.sentence for document in small.train.documents} == few
    assert (small.dev, small.test) == (corpus.dev, corpus.test)
    with pytest.raises(absc.InputError, match="leaves no example of the label"):
        corpus.with_share(0.001)


def test_each_share_has_a_table_of_its_own(cli, small):
    cli("train", "-m", *small, "trees=position", "trainer.max_epochs=1", "train_share=0.5,1")
    titles = sorted(table.title for table in absc.report("outputs").tables)
    assert ["train_share=0.5" in title for title in titles] == [True, False]
