from pathlib import Path

import pytest


def test_show_labels_both_axes_and_every_word(cli, bert):
    cli("show", "It cost $5 or $T$.", "--model", bert, "--out", "map.svg")
    picture = Path("map.svg").read_text()
    assert [picture.count(f">{word}<") for word in ("cost", "$T$")] == [3, 3]
    assert "Masking this word" in picture
    cli("show", "Wow", "--model", bert)
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")
    assert "max length" in cli("show", "a " * 99, "--model", bert, code=1).err


def test_two_trees_stand_side_by_side_with_their_disagreements_marked(cli):
    def show(*sources):
        cli("show", "the soup of today", *sources, "--out", "a.svg")
        return Path("a.svg").read_text()

    picture = show("--trees", "position, content_control")
    assert [picture.count(f">{t}<") for t in ("soup", "position", "content_control")] == [2, 1, 1]
    assert "Masking" not in picture
    assert "Orange" in picture
    picture = show("--trees", "left_chain,right_chain", "--trees", "right_branching")
    assert "Orange" not in picture
    assert "Constituents" in picture
    assert "trees.seed=3" in show("--trees", "random trees.seed=3")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("tree", "Choose from"),
        ("none", "no tree to draw"),
        ("", "a name and any settings"),
        ("random seed", "a name and any settings"),
        ("random trees.sed=1", "Unknown setting trees.sed"),
    ],
)
def test_a_wrong_source_is_named(cli, source, message):
    assert message in cli("show", "good soup", "--trees", source, code=1).err
