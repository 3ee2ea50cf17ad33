import hashlib
import socket
import threading
from collections import defaultdict
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absc.config import paths
from absc.corpora import downloads
from absc.corpora.corpus import load_corpus
from absc.corpora.cutting import Cutter
from absc.corpora.example import Example
from tests import tiny
from trees import InputError
from trees.encoder.checkpoint import Checkpoint

DEMO = {"source": "bundled", "train": "demo/train.csv", "test": "demo/test.csv"}


def sentences(examples):
    return {example.sentence for example in examples}


def test_the_demo_has_many_sentences_of_opposite_polarity():
    corpus, labels = load_corpus("paper", **DEMO), defaultdict(set)
    for example in corpus.train + corpus.test:
        labels[example.sentence].add(example.label)
    assert len(labels) > 250
    assert sum({"positive", "negative"} <= found for found in labels.values()) > 125


def test_splits_share_no_sentence_and_ignore_row_order(write):
    header, *rows = (paths.BUNDLED / "demo/train.csv").read_text().splitlines()
    rows += [row.upper().replace(".", " .") for row in rows]
    first, second = (
        load_corpus(train=str(write("a.csv", "\n".join([header, *order]))))
        for order in (rows, rows[::-1])
    )
    parts = [sentences(part) for part in (first.train, first.dev, first.test)]
    assert [len(part) for part in parts] == [192, 21, 24]
    assert len(set.union(*parts)) == 237
    assert sentences(second.dev) == parts[1]


def test_the_paper_protocol_trains_on_everything():
    heldout, paper = (load_corpus(protocol, **DEMO) for protocol in ("heldout", "paper"))
    assert (len(paper.train), paper.dev) == (len(heldout.train) + len(heldout.dev), [])


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        ("a,a,\nb,b,", "c,c,x", "has no labels"),
        ("a,a,x\nb,b,\nc,c,y", "c,c,x", "line 3: the example has no label"),
        ("a,a,x\nb,b,x", "c,c,x", "only the label 'x'"),
        ("a,a,x\nb,b,y", "c,c,z", "line 2: the label 'z' never occurs in training"),
        ("a b,a,x\na b,b,y", "c,c,x", "too few training sentences"),
    ],
)
def test_corpora_that_cannot_be_trained_on(write, train, test, message):
    files = {"train": train, "test": test}
    files = {name: str(write(name, "text,aspect,label\n" + rows)) for name, rows in files.items()}
    with pytest.raises(InputError, match=message):
        load_corpus(**files)


@pytest.mark.parametrize(
    ("text", "limit", "expected"),
    [
        ("a b . c X d . e f .", 10, "a b . c X d . e f ."),
        ("a b . c X d . e f .", 9, "a b . c X d ."),
        ("a b . c X d . e f .", 6, "c X d ."),
        ("a b c d e ! ” X f . g .", 8, "X f . g ."),
        ("a . b c d e X f g h i .", 5, "d e X f g"),
        ("a . X b c d e f .", 4, "X b c d"),
    ],
)
def test_cutting_keeps_sentences_or_else_words(text, limit, expected):
    words, cutter = tuple(text.split()), Cutter(limit)
    cut = cutter.cut(Example(words, (words.index("X"), words.index("X") + 1)))
    assert (" ".join(cut.words), cut.aspect_words) == (expected, ("X",))
    assert cutter.count == (text != expected)


@given(
    before=st.lists(st.sampled_from(["a", ".", "zzzzzz"]), max_size=60),
    after=st.lists(st.sampled_from(["a", "!", "qqqq"]), max_size=60),
    limit=st.integers(2, 70),
    is_pair=st.booleans(),
)
def test_cut_text_fits_the_limit_and_the_window(bert, before, after, limit, is_pair):
    encoder = Checkpoint(bert)
    example = Example((*before, "xxx", "y", *after), (len(before), len(before) + 2))
    cutter = Cutter(limit, pair_encoder=encoder) if is_pair else Cutter(limit, [encoder])
    cut = cutter.cut(example)
    pieces = encoder.tokenizer(" ".join(cut.words), "xxx y" if is_pair else None)["input_ids"]
    assert cut.aspect_words == ("xxx", "y")
    assert " ".join(cut.words) in " ".join(example.words)
    assert len(cut.words) <= limit
    assert len(pieces) <= tiny.WINDOW


def test_an_aspect_past_the_limit_is_an_error():
    with pytest.raises(InputError, match="itself longer"):
        Cutter(2).cut(Example(("a", "b", "c"), (0, 3)))


@pytest.fixture
def server(write, tmp_path, monkeypatch):
    """A local stand-in for the public home of one file."""
    served = write("site/owner/repo/abc/dir/x.txt", "content")
    sha256 = hashlib.sha256(b"content").hexdigest()
    columns = "file\tgithub_repository\tcommit\tpath\tsha256\n"
    write("sources.tsv", f"{columns}set/x.txt\towner/repo\tabc\tdir/x.txt\t{sha256}\n")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "GITHUB", f"http://127.0.0.1:{http.server_port}")
        monkeypatch.setattr(paths, "BUNDLED", tmp_path)
        monkeypatch.setenv("ABSC_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        http.shutdown()


def test_a_file_is_downloaded_once(server):
    assert (downloads.fetch("set") / "x.txt").read_text() == "content"
    server.unlink()
    assert downloads.fetch("set/x.txt").read_text() == "content"


def test_a_wrong_download_is_not_kept(server, tmp_path):
    server.write_text("other")
    with pytest.raises(InputError, match="wrong SHA-256"):
        downloads.fetch("set/x.txt")
    assert not list((tmp_path / "data").rglob("*.txt"))


def test_a_changed_local_file_is_refused_and_left_alone(server, write):
    mine = write("data/set/x.txt", "edited")
    with pytest.raises(InputError, match="not the published file"):
        downloads.fetch("set/x.txt")
    assert mine.read_text() == "edited"


def test_no_network_names_the_address_and_the_place(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(downloads, "GITHUB", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(InputError, match=r"owner/repo/abc/dir/x.txt .* put it at .*data/set/x"):
            downloads.fetch("set/x.txt")
