"""The contracts of tree providers and of models, as tests that their authors can inherit."""

from absc.testing.models import ModelContract
from absc.testing.providers import ProviderContract

__all__ = ["ModelContract", "ProviderContract"]
