# An oracle: each aspect's opinion words, as the corpus marks them, hang from it.
_target_: absc.models.sources.GoldOpinionTrees
