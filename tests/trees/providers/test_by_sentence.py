import absc
from trees import BySentence, CachedImpact, RightChain, Tree
from trees.tree import ROOT

SOUP, WINE = ("Cold", "soup", "."), ("Wine", "?", "!", ")")


class Recording(RightChain):
    def parse(self, sentences):
        self.seen = list(sentences)
        return super().parse(sentences)


def test_sentences_join_at_their_roots_and_are_parsed_once():
    inner = Recording()
    both, swapped, alone = BySentence(inner).parse([SOUP + WINE, (*WINE, *SOUP, "ok"), SOUP])
    assert both == Tree([1, 2, ROOT, 4, 5, 6, 2])
    assert swapped == Tree([1, 2, 3, ROOT, 5, 6, 3, 6])
    assert inner.seen == [SOUP, WINE, ("ok",)]
    assert alone == RightChain().parse([SOUP])[0]


def test_a_saved_run_induces_only_single_sentences(train, monkeypatch):
    train("impact=fast", "by_sentence=true", "trainer.max_epochs=1")
    seen, matrices = [], CachedImpact.matrices
    monkeypatch.setattr(
        CachedImpact, "matrices", lambda self, texts: seen.extend(texts) or matrices(self, texts)
    )
    found = absc.load("run").predict("Cold soup. Good wine. Cold soup.", "wine")
    assert seen == [SOUP, ("Good", "wine", ".")]
    assert len(found.tree) == 9
