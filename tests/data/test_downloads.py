"""Downloads, against a server on this machine."""

import gzip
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


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`, and notes what was `asked`. Its next `server.cuts` answers break."""

    def do_GET(self):
        self.server.asked.append(self.path)
        if (content := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.server.cuts -= 1
        self.wfile.write(content[: 200_000 if self.server.cuts >= 0 else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.asked, running.cuts = {}, [], 0
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def data(server, mapapsp, tmp_path):
    """Runs `mapapsp data COMMAND` for a data set with these downloads, into `data/set/`."""

    def run(command, *pieces):
        host = f"http://127.0.0.1:{server.server_port}"
        listed = json.loads(json.dumps(pieces).replace('"url": "', f'"url": "{host}'))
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
            archive.writestr(zipfile.ZipInfo(name), content)  # a fixed date keeps test ids stable
    return buffer.getvalue()


def tarred(name, link=None):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    if link:
        member.type, member.linkname = tarfile.SYMTYPE, link
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member)
    return buffer.getvalue()


def md5(content):
    return f"md5:{hashlib.md5(content).hexdigest()}"


@pytest.mark.parametrize("checksum", [md5(CONTENT), None])
def test_a_broken_download_is_tried_again_and_never_kept(server, data, tmp_path, checksum):
    server.files["/f"], server.cuts = CONTENT, 4
    piece = {"provides": "f", "url": "/f", "checksum": checksum}
    failed = data("download", piece)
    assert (failed.exit_code, "/f failed" in failed.output) == (1, True)
    assert "missing" in data("status", piece).output
    assert data("download", piece).exit_code == data("download", piece).exit_code == 0
    assert len(server.asked) == 5
    assert (tmp_path / "data/set/f").read_bytes() == CONTENT
    assert "present" in data("status", piece).output


@pytest.fixture
def recipe(server, monkeypatch):
    """A piece that joins a file, two members of an archive, and a piece that it needs."""

    def joined(files, data):
        return b"".join([*files.values(), (data / "other/needed").read_bytes()])

    monkeypatch.setitem(downloads.RECIPES, "joined", joined)
    archive = zipped({"top/z.txt": "2", "top/unused.md": "x", "top/a.txt": "3"})
    server.files |= {"/one": b"1", "/zip": archive, "/needed": b"4"}
    return {
        "provides": "made.gz",
        "recipe": "joined",
        "checksum": md5(b"1234"),
        "sources": [
            {"url": "/one", "checksum": md5(b"1")},
            {"url": "/zip", "members": r"\.txt$", "checksum": md5(b"23")},
        ],
        "needs": [{"provides": "../other/needed", "url": "/needed"}],
    }


def test_a_recipe_goes_on_from_the_sources_that_came(server, data, recipe, tmp_path):
    archive = server.files.pop("/zip")
    assert "404" in data("download", recipe).output
    server.files["/zip"] = archive
    assert data("download", recipe).exit_code == 0
    assert gzip.decompress((tmp_path / "data/set/made.gz").read_bytes()) == b"1234"
    assert (server.asked.count("/one"), server.asked.count("/needed")) == (1, 1)
    assert {path.suffix for path in (tmp_path / "data/.downloads").iterdir()} <= {".lock"}


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("/one", b"changed", "/one has the checksum"),
        ("/zip", zipped({"top/a.txt": "3"}), "/zip has the checksum"),
        ("/zip", b"no archive", "/zip is damaged"),
    ],
)
def test_a_recipe_never_sees_a_wrong_source(server, data, recipe, path, content, message):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(downloads.RECIPES, "joined", lambda *_: pytest.fail("it ran"))
        patch.setitem(server.files, path, content)
        assert message in data("download", recipe).output
    assert data("download", recipe).exit_code == 0


def test_a_recipes_wrong_output_is_not_kept(data, recipe, tmp_path):
    write(tmp_path / "data/other/needed", "edited")
    done = data("download", recipe)
    assert (done.exit_code, "what the recipe joined made" in done.output) == (1, True)
    assert not (tmp_path / "data/set").exists()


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
        (b"wrong", {"checksum": "md5:0"}, "does not match the known hash"),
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
