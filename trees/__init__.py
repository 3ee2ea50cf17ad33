"""Words in, structure out. Names load on first use, so importing this costs no torch."""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "errors",
    "Tree": "tree",
    "TreeProvider": "tree",
    "PerturbedMasking": "impact.masking",
    "CachedImpact": "impact.cache",
    "LeftChain": "providers.baselines",
    "RightChain": "providers.baselines",
    "RandomTrees": "providers.baselines",
    "NoiseTrees": "providers.baselines",
    "ContentTrees": "providers.content",
    "ContentControl": "providers.content",
    "DistilledTrees": "providers.distilled",
    "BySentence": "providers.by_sentence",
    "LeftBranching": "providers.baselines",
    "RightBranching": "providers.baselines",
    "InducedTrees": "providers.induced",
    "Mart": "providers.induced",
    "SpacyTrees": "providers.spacy_parser",
    "ConlluTrees": "providers.conllu_file",
    "GivenTrees": "providers.conllu_file",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trees' has no attribute {name!r}")
    return getattr(import_module(f"trees.{_HOMES[name]}"), name)
