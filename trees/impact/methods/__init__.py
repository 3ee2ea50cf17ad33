"""The ways to fill an impact matrix, one file each. They import torch only to do their work."""

from trees.impact.methods.exact import Exact
from trees.impact.methods.fast import Fast
from trees.impact.methods.method import Method
from trees.impact.methods.refined import Refined

METHODS: dict[str, type[Method]] = {method.name: method for method in (Exact, Refined, Fast)}
