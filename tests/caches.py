"""Caches for what libraries work out again in every job, though it cannot have changed.

A user pays a fraction of a second a command for this, but the tests run hundreds of commands in
one process. No function of absc's is cached, and child processes have none of these caches.
"""

import pickle
from functools import cache, wraps
from importlib import metadata
from pathlib import Path

from hydra._internal import defaults_list
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from lightning_fabric.utilities import registry
from omegaconf import base, grammar_parser

from tests import ROOT


def install(patch):
    """Puts the caches in place through `patch`, a `pytest.MonkeyPatch`."""
    # Lightning reads the metadata of every installed package for each Trainer.
    patch.setattr(registry, "entry_points", cache(metadata.entry_points))
    # OmegaConf parses an interpolation each time that it is read.
    patch.setattr(base, "parse", cache(grammar_parser.parse))
    # Each composition copies Hydra's whole store of schemas, though the store hands out copies.
    patch.setattr(ConfigStore, "__deepcopy__", lambda store, _: store, raising=False)
    for owner, name, key_of in [
        (OverridesParser, "parse_rule", _override_key),
        (ConfigRepository, "load_config", _file_key),
        (defaults_list, "_create_interpolation_map", _choices_key),
        (ConfigLoaderImpl, "_compose_config_from_defaults_list", _merge_key),
    ]:
        patch.setattr(owner, name, _copying_cache(getattr(owner, name), key_of))


def _copying_cache(function, key_of):
    """`function`, run once for each key. Every caller gets its own copy, which it may change.

    `key_of` takes the function's arguments. It returns None for a call that must not be cached.
    """
    pickles = {}

    @wraps(function)
    def cached(*arguments, **named):
        key = key_of(*arguments, **named)
        if key is None:
            return function(*arguments, **named)
        if key not in pickles:
            pickles[key] = pickle.dumps(function(*arguments, **named))
        return pickle.loads(pickles[key])

    return cached


def _override_key(parser, s, rule_name):
    return s, rule_name


def _file_key(repository, config_path):
    sources = _fixed_sources(repository)
    return (sources, config_path) if sources else None


def _choices_key(overrides, defaults, self_added):
    return pickle.dumps((overrides.known_choices, defaults, self_added))


def _merge_key(loader, defaults, repo):
    sources = _fixed_sources(repo)
    return (sources, pickle.dumps(defaults)) if sources else None


def _fixed_sources(repository):
    """Hydra's search path, or None if it has a folder that a test made and so may change."""
    sources = repository.get_sources()
    folders = [Path(source.path) for source in sources if source.scheme() == "file"]
    if any(folder != ROOT / "configs" for folder in folders):
        return None
    return tuple((source.provider, source.full_path()) for source in sources)
