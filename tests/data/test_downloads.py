"""Downloads, against a server on this machine."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from mapapsp_core.extract import downloads
from tests.miniature import write, write_image
from tests.support import need

CONTENT = np.random.default_rng(0).bytes(1_000_000)
DATE = "Thu, 01 Jan 2015 00:00:30 GMT"


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files` with ranges. Its next `server.cuts` answers stop after 200 kB.

    First it refuses once for each status and `Retry-After` in `server.busy`.
    """

    def do_GET(self):
        if self.server.busy:
            status, retry_after = self.server.busy.pop(0)
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            return self.end_headers()
        if (content := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        tag = f'"{hashlib.md5(content).hexdigest()}"'
        resumes = self.headers["Range"] and self.headers["If-Range"] in (tag, DATE)
        start = int(self.headers["Range"][6:-1]) if resumes else 0
        self.server.starts.append(start)
        self.send_response(206 if resumes else 200)
        self.send_header("Content-Length", str(len(content) - start))
        for name, value in (self.server.validators or {"ETag": tag}).items():
            self.send_header(name, value)
        self.server.conditions.append(self.headers["If-Range"])
        self.end_headers()
        self.server.cuts -= 1
        self.wfile.write(content[start:][: 200_000 if self.server.cuts >= 0 else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.starts, running.cuts = {}, [], 0
        running.busy, running.validators, running.conditions = [], {}, []
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def data(server, mapapsp, tmp_path):
    """Runs `mapapsp data COMMAND` for a data set with these downloads, into `data/set/`."""

    def run(command, *pieces):
        host = f"http://127.0.0.1:{server.server_port}"
        listed = [d | {"url": host + d["url"]} if "url" in d else d for d in pieces]
        fields = {"title": "Set", "task": "memory", "reader": "sbu", "folder": "set"}
        write(tmp_path / "set.yaml", fields | {"downloads": listed})
        profile = {"encoders": [], "datasets": ["set.yaml"], "generic_memory": "set", "store": "."}
        path = write(tmp_path / "p.yaml", profile)
        return mapapsp("data", command, "--profile", path, "--data", tmp_path / "data")

    return run


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(name, link=None):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    if link:
        member.type, member.linkname = tarfile.SYMTYPE, link
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member)
    return buffer.getvalue()


def test_an_interrupted_download_resumes_where_it_stopped(server, data, tmp_path):
    server.files["/f"], server.cuts = CONTENT, 4
    piece = {"provides": "f", "url": "/f", "checksum": f"md5:{hashlib.md5(CONTENT).hexdigest()}"}
    failed = data("download", piece)
    assert (failed.exit_code, "again to resume" in failed.output) == (1, True)
    assert "missing" in data("status", piece).output
    assert data("download", piece).exit_code == data("download", piece).exit_code == 0
    assert server.starts == [0, 200_000, 400_000, 600_000, 800_000]
    assert (tmp_path / "data/set/f").read_bytes() == CONTENT
    assert "present" in data("status", piece).output


def test_a_file_that_changed_meanwhile_starts_again(server, data, tmp_path):
    server.files["/f"], server.cuts = CONTENT, 3
    data("download", piece := {"provides": "f", "url": "/f"})
    server.files["/f"] = CONTENT[::-1]
    assert data("download", piece).exit_code == 0
    assert (tmp_path / "data/set/f").read_bytes() == CONTENT[::-1]


@pytest.mark.parametrize(("date", "start"), [(DATE, 200_000), (None, 0)])
def test_a_weak_etag_is_never_the_condition_for_resuming(server, data, tmp_path, date, start):
    server.files["/f"], server.cuts = CONTENT, 1
    server.validators = {"ETag": 'W/"1"'} | ({"Last-Modified": date} if date else {})
    data("download", {"provides": "f", "url": "/f"})
    assert (server.conditions, server.starts) == ([None, date], [0, start])
    assert (tmp_path / "data/set/f").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("busy", "pauses", "message"),
    [
        ([(429, "7"), (503, DATE)], [7, 30], ""),
        ([(503, None), (429, "soon")], [10, 10], ""),
        ([(429, "1")] * 3, [1, 1], "try again in 1 s"),
        ([(429, "86400")], [], "try again in 86400 s"),
    ],
)
def test_a_busy_server_gets_the_pause_that_it_asks_for(
    server, data, monkeypatch, busy, pauses, message
):
    slept = []
    clock = SimpleNamespace(sleep=slept.append, time=lambda: 1420070400)  # 30 s before DATE
    monkeypatch.setattr(downloads, "time", clock)
    server.files["/f"], server.busy = b"good", list(busy)
    done = data("download", {"provides": "f", "url": "/f"})
    assert (slept, done.exit_code) == (pauses, 1 if message else 0)
    assert message in done.output


def test_a_tar_is_unpacked_without_the_filters_of_newer_pythons(tmp_path, monkeypatch):
    for method in ("extract", "extractall"):
        monkeypatch.delattr(tarfile.TarFile, method)
    write(tmp_path / "in/jpg/a.txt", "text")
    (tmp_path / "in/b.txt").symlink_to("jpg/a.txt")
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        archive.add(tmp_path / "in", ".")
    downloads.unpack(tmp_path / "a.tgz", tmp_path / "out")
    assert [(tmp_path / "out" / n).read_text() for n in ("jpg/a.txt", "b.txt")] == ["text"] * 2


def test_an_archive_joins_the_folder_and_replaces_nothing(server, data, tmp_path):
    server.files["/a"] = zipped({"notes/mine.txt": "theirs", "notes/new.txt": "new"})
    mine = write(tmp_path / "data/set/notes/mine.txt", "mine")
    data("download", {"provides": "notes/new.txt", "url": "/a", "unpack": "."})
    assert (mine.read_text(), mine.with_name("new.txt").read_text()) == ("mine", "new")


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        (b"wrong", {"checksum": "md5:0"}, "has the checksum"),
        (b"<!DOCTYPE html>Sign in", {}, "gave a web page"),
        (None, {}, "404"),
        (zipped({"f": "x" * 999})[:-30], {"unpack": "."}, "damaged or unsafe"),
        (zipped({"other": ""}), {"unpack": "."}, "does not hold f"),
        (zipped({"f": "", "../../../../escaped": ""}), {"unpack": "."}, "outside"),
        (tarred("../../../../escaped"), {"unpack": "."}, "outside"),
        (tarred("f", link="../../../../escaped"), {"unpack": "."}, "unsafe"),
    ],
    ids=["checksum", "page", "absent", "cut", "other", "zip-path", "tar-path", "tar-link"],
)
def test_a_bad_piece_is_named_and_the_next_still_comes(
    server, data, tmp_path, content, fields, message
):
    server.files |= {"/f": content, "/g": b"good"}
    done = data(
        "download", {"provides": "f", "url": "/f", **fields}, {"provides": "g", "url": "/g"}
    )
    assert (done.exit_code, message in done.output) == (1, True), done.output
    assert [path.name for path in (tmp_path / "data/set").iterdir()] == ["g"]
    assert not list(tmp_path.rglob("escaped"))


def test_gated_data_says_where_to_apply_and_where_to_put_it(data, tmp_path):
    piece = {"provides": "train.csv", "apply": "https://example.org/apply"}
    for command in ("status", "download"):
        said = data(command, piece).output
        assert "https://example.org/apply" in said
        assert str(tmp_path / "data/set/train.csv") in said


def test_a_hub_data_set_is_streamed_into_lines_and_image_files(data, tmp_path):
    datasets = need("datasets")
    write_image(picture := tmp_path / "a.png")
    rows = {"caption": ["a dog"], "image": [{"bytes": picture.read_bytes()}], "unused": [1]}
    table = datasets.Dataset.from_dict(rows).cast_column("image", datasets.Image())
    table.to_parquet(tmp_path / "hub/train.parquet")
    hub = {"path": str(tmp_path / "hub"), "split": "train"}
    data("download", {"provides": "examples.jsonl", "hub": hub, "columns": ["caption", "image"]})
    row = json.loads((tmp_path / "data/set/examples.jsonl").read_text())
    assert row == {"caption": "a dog", "image": "0_image.png"}
    assert (tmp_path / "data/set/images/0_image.png").read_bytes() == picture.read_bytes()


def test_a_hub_data_set_with_a_script_is_named_and_the_next_still_comes(server, data, tmp_path):
    need("datasets")
    hub = {"path": str(write(tmp_path / "old/old.py", "").parent)}
    server.files["/g"] = b"good"
    done = data("download", {"provides": "f", "hub": hub}, {"provides": "g", "url": "/g"})
    assert (done.exit_code, "scripts are no longer supported" in done.output) == (1, True)
    assert [path.name for path in (tmp_path / "data/set").iterdir()] == ["g"]
