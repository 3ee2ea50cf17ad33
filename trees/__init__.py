"""Syntactic trees for lists of words: induced from an encoder, parsed, or simple baselines.

Each name is imported on first use, so importing this package does not import PyTorch.
"""

import os
from importlib import import_module
from typing import Any

# A download would otherwise tell the hub about this machine. Its client reads this on import.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_MODULES = {
    "InputError": "errors",
    "Tree": "tree",
    "Graph": "tree",
    "TreeProvider": "tree",
    "AspectTreeProvider": "tree",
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
    "ImpactGraph": "providers.graphs",
    "Ensemble": "providers.graphs",
    "AttentionTrees": "providers.attention",
    "Mart": "providers.induced",
    "SpacyTrees": "providers.spacy_parser",
    "ConlluTrees": "providers.conllu_file",
    "GivenTrees": "providers.conllu_file",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'trees' has no attribute {name!r}")
    return getattr(import_module(f"trees.{_MODULES[name]}"), name)
