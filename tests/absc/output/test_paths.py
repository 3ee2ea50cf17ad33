import os

import pytest

from absc.output.overwriting import record_output, require_writable
from trees.errors import InputError


@pytest.fixture
def file(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/a.csv").write_text("text\nGreat soup\n")
    return tmp_path / "work/a.csv"


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.parametrize("by_folder", [False, True])
def test_an_input_is_never_written_to(file, tmp_path, link, by_folder):
    out = file
    if link:
        link(file, out := tmp_path / "b.csv")
    inputs = [None, "a/hub-name", file.parent if by_folder else file]
    with pytest.raises(InputError, match="would overwrite the input"):
        require_writable(out, inputs=inputs, overwrite=True)


def test_earlier_output_is_safe_once_it_is_the_input(file):
    record_output(file)
    require_writable(file, inputs=[file.parent])
    with pytest.raises(InputError, match="would overwrite the input"):
        require_writable(file, inputs=[file])


def test_only_unchanged_earlier_output_is_replaced_unasked(file):
    with pytest.raises(InputError, match=r"a\.csv exists.*--overwrite"):
        require_writable(file)
    require_writable(file, overwrite=True)
    record_output(file)
    require_writable(file)
    assert list(file.parent.iterdir()) == [file]
    file.write_text("text\nGreat soup, edited\n")
    with pytest.raises(InputError, match="has changed since"):
        require_writable(file)


def test_earlier_output_is_known_though_the_cache_cannot_be_written(file, tmp_path, monkeypatch):
    monkeypatch.setenv("ABSC_CACHE_DIR", str(file / "cache"))
    monkeypatch.setattr("platformdirs.user_state_path", lambda _: tmp_path / "state")
    record_output(file)
    require_writable(file)
    monkeypatch.setattr("platformdirs.user_state_path", lambda _: file / "state")
    record_output(file)
    with pytest.raises(InputError, match="--overwrite"):
        require_writable(file)


@pytest.mark.parametrize("other", ["new.csv", "NEW.csv", "work/../new.csv"])
def test_two_outputs_may_not_share_a_path(file, tmp_path, other):
    with pytest.raises(InputError, match="Two outputs"):
        require_writable(tmp_path / "new.csv", None, tmp_path / other)


@pytest.mark.parametrize("name", ["work", "work/a.csv/b.csv", "x" * 300])
def test_an_unwritable_path_is_named(file, tmp_path, name):
    with pytest.raises(InputError, match=f"Cannot write .*{name}"):
        require_writable(tmp_path / name, overwrite=True)


def test_the_check_creates_nothing(file):
    require_writable(file.parent / "new/deeper/b.csv", file.parent / "b.csv")
    assert list(file.parent.iterdir()) == [file]
