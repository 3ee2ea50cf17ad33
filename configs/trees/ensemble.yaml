# A graph of the mean of several sources. Change one's setting as +trees.spacy.pipeline=NAME.
_target_: trees.Ensemble
sources: [distilled, spacy]
