"""What every tree provider must do."""

from trees.tree import Tree, TreeProvider

SENTENCES = [
    ("The", "soup", "was", "cold", "."),
    ("Wow",),
    ("Good", ".", "Bad", "!", "We", "left", "."),
    ("[MASK]", "👍", "\u200b", "New York", "$T$"),
    ("it", "is", "so"),
    ("!", "?"),
]


class ProviderContract:
    """Subclass it as `Test...`, with a pytest fixture `provider`."""

    sentences = SENTENCES

    def test_every_sentence_gets_a_tree_over_its_own_words(self, provider: TreeProvider) -> None:
        found = [(type(tree), len(tree)) for tree in provider.parse(self.sentences)]
        assert found == [(Tree, len(words)) for words in self.sentences], found

    def test_a_word_alone_is_the_root(self, provider: TreeProvider) -> None:
        assert provider.parse([("Wow",)]) == [Tree([-1])]

    def test_no_sentence_gives_no_tree(self, provider: TreeProvider) -> None:
        assert list(provider.parse([])) == []

    def test_a_tree_ignores_its_batch_mates(self, provider: TreeProvider) -> None:
        together = list(provider.parse(self.sentences))
        assert list(provider.parse(self.sentences[::-1]))[::-1] == together, "order matters"
        alone = [provider.parse([list(words)])[0] for words in self.sentences]
        assert alone == together, "a sentence alone gets another tree"
