from trees import Tree


class Star:
    """Every word hangs from the word with the largest impact."""

    def __init__(self, impact):
        self.impact = impact

    def parse(self, sentences):
        parsed = []
        for matrix in self.impact.matrices(sentences):
            hub = int(matrix.sum(axis=0).argmax())
            parsed.append(Tree([-1 if word == hub else hub for word in range(len(matrix))]))
        return parsed


class Wrapper:
    def __init__(self, inner):
        self.parse = inner.parse
