"""The part of the Hugging Face hub that uploads and downloads need, in memory."""

import base64
import hashlib
import json
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

_API = re.compile(r"/api/models/(\w+/\w+)(?:/(\w+)/(\w+))?")
_FILE = re.compile(r"/(\w+/\w+)/resolve/(\w+)/(.+)")


class Hub:
    def __init__(self):
        self.address, self.commits, self.heads = None, {}, {}

    def push(self, name, files):
        """`files` is a folder, or maps names to bytes. Returns the commit."""
        if isinstance(files, Path):
            files = {path.name: path.read_bytes() for path in files.iterdir()}
        commit = self.heads[name] = _sha1(str(len(self.commits)).encode())
        self.commits[name, commit] = files
        return commit

    def answer(self, method, target, headers, body):
        path = unquote(urlsplit(target).path)
        if path == "/api/validate-yaml":
            return _json({})
        if path == "/api/repos/create":
            asked = json.loads(body)
            return _json({"url": f"{self.address}/{asked['organization']}/{asked['name']}"})
        if found := _FILE.fullmatch(path):
            return self._file(*found.groups())
        if found := _API.fullmatch(path.rstrip("/")):
            return self._api(*found.groups(), body)
        return _absent("Entry")

    def _api(self, name, action, revision, body):
        if action == "preupload":
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            return _json({"files": [{**file, **plain} for file in json.loads(body)["files"]]})
        if action == "commit":
            lines = [json.loads(line) for line in body.splitlines()]
            added = [line["value"] for line in lines if line["key"] == "file"]
            commit = self.push(name, {f["path"]: base64.b64decode(f["content"]) for f in added})
            url = f"{self.address}/{name}/commit/{commit}"
            return _json({"commitUrl": url, "commitOid": commit})
        if not (commit := self._commit(name, revision or "main")):
            return _absent("Revision" if name in self.heads else "Repo")
        files = self.commits[name, commit]
        if action == "tree":
            return _json(
                [
                    {"type": "file", "path": path, "size": len(content), "oid": _sha1(content)}
                    for path, content in files.items()
                ]
            )
        return _json({"id": name, "sha": commit, "siblings": [{"rfilename": f} for f in files]})

    def _file(self, name, revision, path):
        if not (commit := self._commit(name, revision)):
            return _absent("Revision")
        if (content := self.commits[name, commit].get(path)) is None:
            return _absent("Entry", commit)
        return 200, {"X-Repo-Commit": commit, "ETag": f'"{_sha1(content)}"'}, content

    def _commit(self, name, revision):
        commit = self.heads.get(name) if revision == "main" else revision
        return commit if (name, commit) in self.commits else None


def _sha1(content):
    return hashlib.sha1(content).hexdigest()


def _json(content):
    return 200, {"Content-Type": "application/json"}, json.dumps(content).encode()


def _absent(kind, commit=None):
    headers = {"X-Error-Code": f"{kind}NotFound", **({"X-Repo-Commit": commit} if commit else {})}
    return 404, headers, b"{}"
