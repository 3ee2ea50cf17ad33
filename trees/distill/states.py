"""The former home of `WordStates`."""

from trees.encoder.word_states import WordStates

__all__ = ["WordStates"]
