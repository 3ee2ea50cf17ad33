import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from absc import paths
from absc.corpora import downloads
from trees import InputError

CUT_OFF = object()


@pytest.fixture
def replies(write, tmp_path, monkeypatch):
    """A local stand-in for a file's public home. Each request takes the next reply off the list."""
    pending = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = pending.pop(0) if self.path.startswith("/owner/repo/abc/") else 404
            if isinstance(reply, int):
                return self.send_error(reply)
            self.send_response(200)
            self.send_header("Content-Length", 7 if reply is CUT_OFF else len(reply))
            self.end_headers()
            return self.wfile.write(b"con" if reply is CUT_OFF else reply)

    sha256 = hashlib.sha256(b"content").hexdigest()
    columns = "file\tgithub_repository\tcommit\tpath\tsha256\n"
    write("sources.tsv", f"{columns}set/x.txt\towner/repo\tabc\tdir/x.txt\t{sha256}\n")
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        home = f"http://127.0.0.1:{http.server_port}"
        monkeypatch.setattr(downloads, "GITHUB", home)
        monkeypatch.setattr(downloads, "_RETRY_AFTER_SECONDS", (0, 0))
        monkeypatch.setattr(paths, "BUNDLED", tmp_path)
        monkeypatch.setenv("ABSC_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield pending
        http.shutdown()


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_with_a_progress_bar(replies, capsys):
    replies.append(b"content")
    assert (downloads.fetch("set") / "x.txt").read_text() == "content"
    assert "100%" in capsys.readouterr().err
    assert downloads.fetch("set/x.txt").read_text() == "content"


@pytest.mark.parametrize("faults", [[503, 429], [CUT_OFF]])
def test_passing_faults_are_retried(replies, faults):
    replies += [*faults, b"content"]
    assert downloads.fetch("set/x.txt").read_text() == "content"


@pytest.mark.parametrize(
    ("failures", "cause"),
    [([404], "HTTP 404 Not Found"), ([500, 502, 503], "HTTP 503"), ([b"other"], "wrong SHA-256")],
)
def test_a_failure_names_its_cause_and_leaves_no_file(replies, tmp_path, failures, cause):
    replies += [*failures, b"content"]
    with pytest.raises(InputError, match=cause):
        downloads.fetch("set/x.txt")
    assert replies == [b"content"]
    assert not files_under(tmp_path / "data")


def test_a_changed_local_file_is_refused_and_left_alone(replies, write):
    mine = write("data/set/x.txt", "edited")
    with pytest.raises(InputError, match="not the published file"):
        downloads.fetch("set/x.txt")
    assert mine.read_text() == "edited"


def test_no_network_names_the_address_and_the_place(replies, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(downloads, "GITHUB", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(InputError, match=r"owner/repo/abc/dir/x.txt .* put it at .*data/set/x"):
            downloads.fetch("set/x.txt")


def test_a_test_that_would_download_a_corpus_is_skipped(monkeypatch, tmp_path):
    monkeypatch.setenv("ABSC_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("pooch.retrieve", None)  # Even without the guard, nothing is asked for.
    with pytest.raises(pytest.skip.Exception, match="does not hold PUD.conllu"):
        downloads.fetch("pud/PUD.conllu")
