# The decoder of trees=content, with 1 / distance in place of the encoder's impact.
_target_: trees.ContentControl
language: en
stop_list: false
