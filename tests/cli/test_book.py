import os
import re
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import psutil
import pytest
from bs4 import BeautifulSoup

from mapapsp_core.files import notebook_files
from mapapsp_core.publish.build import build_book
from mapapsp_core.publish.notebooks import BuildError
from mapapsp_core.publish.output import publish
from mapapsp_core.report.labels import escape_markdown
from mapapsp_core.store.folder import Entry
from mapapsp_core.study.results import load_results, save_results
from mapapsp_core.study.settings import Settings
from tests.cli.test_reuse import save
from tests.miniature import write
from tests.support import RESULTS, ROOT, papermill


def test_parameters_reach_the_results_and_the_prose(mini, mini_store, mapapsp, tmp_path):
    out, options = tmp_path / "out", ["-p", "k", 3, "-p", "memory", "mixed", "-p", "seed", 5]
    options += ["-p", "resamples", 100]
    options += ["--only", "main_results", "--only", "worked_example"]
    done = mapapsp("book", "--profile", mini, "--out", out, *options)
    assert done.exit_code == 0, done.output
    table, settings = load_results(out / "results", "table_2")
    assert (settings.K, settings.seed) == (3, 5)
    assert set(table.query("status != 'not_run'")["memory"]) == {"none", "mixed"}
    results = (out / "html/main_results.html").read_text(encoding="utf-8")
    assert "K = 3" in results
    assert "MA-PAPSP, small mixed memory" in results
    assert "&lt;b&gt;Crepe&lt;/b&gt; $x$" in results
    assert "<b>Crepe" not in results
    assert "no predictions for" in (out / "html/worked_example.html").read_text(encoding="utf-8")
    # `--only` leaves placeholders for the other notebooks, and writes no result of theirs.
    written = {path.stem for path in (out / "results").iterdir()}
    assert written == {"table_2", "table_2_checks"}
    assert "was not run" in (out / "html/data.html").read_text(encoding="utf-8")


def test_a_failing_notebook_names_its_cell_and_spares_the_last_build(mini, mini_store, mapapsp):
    out = mini.parent / "out"
    kept = [write(out / name, "old") for name in ("html/.mapapsp-files", "results/table_2.csv")]
    mini_store.path(Entry("cc3m", "captions")).write_bytes(b"damaged")
    done = mapapsp("book", "--profile", mini, "--only", "main_results", "--out", out)
    assert done.exit_code == 1
    assert re.search(r"main_results\.ipynb failed in code cell \d", done.output)
    assert "result = compare(" in done.output
    assert "captions.parquet is damaged" in done.output
    assert [path.read_text() for path in kept] == ["old", "old"]


def small_book(folder, patch, front):
    """A book of one prose page and one notebook takes the place of ours."""
    shutil.copytree(ROOT / "book", folder / "book", ignore=shutil.ignore_patterns("*.md"))
    toc = "format: jb-book\nroot: index\nparts: [{chapters: [{file: status}, {file: lesson}]}]"
    write(folder / "book/_toc.yml", toc)
    write(folder / "book/status.md", "# Status\n")
    write(folder / "book/index.md", f"# Front\n\n{front}\n")
    (folder / "notebooks/course").mkdir(parents=True)
    save(folder / "notebooks/course/lesson.ipynb", "# Lesson", "")
    (folder / "data_manifests").symlink_to(ROOT / "data_manifests")
    patch.setattr("mapapsp_core.files._PACKAGE", folder / "mapapsp_core")


TITLES = [
    "A\n\n:::{include} secret.txt\n:::\n",
    ":::{include} secret.txt",
    "B\r```{include} secret.txt\r```",
    "% no comment",
    "(no-label)=",
    "+++",
    "- no list",
    "1. no list",
    "<b>$x$</b> *a* [b](c) {doc}`d` &amp; \\",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory, mapapsp):
    """A small book with a user's notebook, built with brackets in `--out` and a repository."""
    folder = tmp_path_factory.mktemp("small")
    with pytest.MonkeyPatch.context() as patch:
        mentions = "See `results/mine.csv` and `results/absent.csv`."
        small_book(folder, patch, "\n\n".join([*map(escape_markdown, TITLES), mentions]))
        write(folder / "book/secret.txt", "A private file")
        write(folder / "own/helper.py", "ANSWER = 6 * 7")
        code = "import helper; open(results + '/mine.csv', 'w').write('a'); helper.ANSWER"
        code = f"open(results + '/rows.csv', 'w').write('pri' + 'vate row'); {code}"
        save(folder / "own/My idea.ipynb", "It has no title.", code)
        patch.setenv("MAPAPSP_REPOSITORY", "https://github.com/owner/name.git")
        done = mapapsp("book", "--out", folder / "run[1]", "--notebooks", folder / "own")
    assert done.exit_code == 0, done.output
    return folder / "run[1]/html"


def read(page):
    return BeautifulSoup(page.read_bytes(), "html.parser")


def links(page):
    return {link["href"] for link in read(page).select("a[href]")}


def test_a_title_stays_text_in_a_page(site):
    shown = [paragraph.text for paragraph in read(site / "index.html").select("section > p")]
    assert shown[: len(TITLES)] == [" ".join(title.split()) for title in TITLES]


def test_a_notebook_with_a_new_name_is_a_page_and_imports_the_module_beside_it(site):
    assert "My%20idea.html" in links(site / "index.html")
    page = read(site / "My idea.html")
    assert page.select_one("article h1").text.startswith("My idea")
    assert page.select_one(".cell_output").text.strip() == "42"


def test_a_mention_of_a_result_file_links_to_it(site):
    assert {a for a in links(site / "index.html") if "results/" in a} == {"results/mine.csv"}
    assert (site / "results/mine.csv").read_text() == "a"
    assert (site.parent / "results/mine.csv").read_text() == "a"


def test_a_result_that_no_page_mentions_stays_out_of_the_site(site):
    assert (site.parent / "results/rows.csv").read_text() == "private row"
    assert not [p for p in site.rglob("*") if p.is_file() and b"private row" in p.read_bytes()]


def test_a_warning_in_a_notebook_is_named_with_the_notebook(tmp_path, monkeypatch):
    small_book(tmp_path, monkeypatch, "")
    save(tmp_path / "notebooks/course/lesson.ipynb", "# Lesson", "import numpy; numpy.log(0)")
    with pytest.raises(BuildError, match=r"(?s)lesson\.ipynb gave a warning.*divide by zero"):
        build_book(tmp_path / "out", {})


def test_a_false_finding_fails_the_default_build_and_is_withdrawn_from_any_other(
    tmp_path, monkeypatch
):
    small_book(tmp_path, monkeypatch, "")
    code = "from mapapsp_core.report.findings import Finding; Finding('It ' + 'wins.', [1 > 2])"
    save(tmp_path / "notebooks/course/lesson.ipynb", "# Lesson", code)
    with pytest.raises(BuildError, match=r"(?s)lesson\.ipynb has a false finding.*It wins"):
        build_book(tmp_path / "out", {})
    front = build_book(tmp_path / "out", {}, notebooks=tmp_path / "notebooks")
    shown = read(front.with_name("lesson.html")).select_one(".cell_output").text
    assert "It wins." not in shown
    assert "tables" in shown


def test_each_answer_comes_before_the_code(build):
    for name in ("main_results", "controls", "neighbours", "augrc"):
        first = read(build / f"html/{name}.html").select_one("article div.cell")
        assert "tag_answer" in first["class"]


def offered(build, name):
    """The notebooks behind a page's own button, and behind its link on the status page."""
    found = links(build / f"html/{name}.html") | links(build / "html/status.html")
    return [build / "html" / link for link in sorted(found) if link.endswith(f"/{name}.ipynb")]


def test_every_offered_notebook_has_its_sources_code_in_order(build):
    def code(path):
        cells = nbformat.read(path, as_version=4).cells
        return [cell.source for cell in cells if cell.cell_type == "code"]

    for source in notebook_files(ROOT / "notebooks"):
        listed, button = offered(build, source.stem)
        assert listed.read_bytes() == button.read_bytes()
        assert [cell for cell in code(button) if "published_results" not in cell] == code(source)


@pytest.mark.parametrize("name", ["augrc", "index", "contents"])
def test_an_offered_notebook_runs_in_an_empty_folder(build, tmp_path, name):
    shutil.copy(offered(build, name)[-1], tmp_path)
    command = [sys.executable, "-m", "papermill", f"{name}.ipynb", "out.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def test_what_a_page_hides_is_nowhere_in_the_site(tmp_path, monkeypatch):
    small_book(tmp_path, monkeypatch, "")
    save(path := tmp_path / "notebooks/course/lesson.ipynb", "# Lesson", "print('pri' + 'vate!')")
    lesson = nbformat.read(path, as_version=4)
    lesson.cells[-1].metadata.tags = ["remove-output"]
    lesson.cells[-1].outputs = [nbformat.v4.new_output("stream", text="private!")]
    nbformat.write(lesson, path)
    files = [path for path in build_book(tmp_path / "out", {}).parent.rglob("*") if path.is_file()]
    for hidden in (b"private!", os.fsencode(tmp_path)):
        assert not [path for path in files if hidden in path.read_bytes()]


def test_a_download_that_holds_solutions_says_so(build):
    for path in build.glob("html/**/*saying_no.ipynb"):
        cells = nbformat.read(path, as_version=4).cells
        has_solutions = any("solution" in cell.metadata.get("tags", []) for cell in cells)
        assert ("holds the solutions" in cells[0].source) == has_solutions, path
    assert "with solutions" in read(build / "html/status.html").text


def test_a_download_says_how_to_install_and_the_page_does_not_repeat_it(site):
    for path in (site / "_sources/lesson.ipynb", *site.glob("_downloads/*/lesson.ipynb")):
        note = nbformat.read(path, as_version=4).cells[0].source
        assert 'pip install "mapapsp[book,lab] @ git+https://github.com/owner/name"' in note
        assert "jupyter lab lesson.ipynb" in note
    assert "jupyter lab" not in read(site / "lesson.html").text


def test_only_pages_of_the_repository_link_to_it_and_only_notebooks_to_colab(site):
    def outward(page):
        return {link for link in links(site / page) if "owner/name" in link}

    lesson = "owner/name/blob/main/notebooks/course/lesson.ipynb"
    assert outward("lesson.html") == {
        f"https://github.com/{lesson}",
        f"https://colab.research.google.com/github/{lesson}",
    }
    told = read(site / "lesson.html").select_one("#colab").text
    assert '%pip install "mapapsp[course] @ git+https://github.com/owner/name"' in told
    assert "#colab" in links(site / "lesson.html")
    assert outward("index.html") == {"https://github.com/owner/name/blob/main/book/index.md"}
    assert outward("My idea.html") == set()


def test_a_warning_from_the_renderer_fails_the_build(tmp_path, monkeypatch):
    small_book(tmp_path, monkeypatch, "[a link](nowhere.md)")
    with pytest.raises(BuildError, match="nowhere"):
        build_book(tmp_path / "out", {})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("method", None, "method.ipynb needs another name"), ("a", "{", "a.ipynb cannot be read")],
)
def test_a_notebook_that_cannot_be_a_page_is_refused(mapapsp, tmp_path, name, text, message):
    path = tmp_path / f"{name}.ipynb"
    write(path, text) if text else save(path, "# Mine", "")
    assert message in mapapsp("book", "--notebooks", tmp_path, "--out", tmp_path / "out").output


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_no_process_outlives_a_build_that_is_stopped(tmp_path, stop):
    save(tmp_path / "slow.ipynb", "# Slow", "open('started', 'w'); import time; time.sleep(300)")
    command = [sys.executable, "-m", "mapapsp_core", "book", "--notebooks", ".", "--only", "slow"]
    with subprocess.Popen(command, cwd=tmp_path) as build:
        while build.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.1)
        workers = psutil.Process(build.pid).children(recursive=True)
        build.send_signal(stop)
        assert build.wait(timeout=30) == -stop
    _, alive = psutil.wait_procs(workers, timeout=30)
    assert workers
    assert not [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-p", "temprature", "1"], "did you mean temperature"),
        (["-p", "K", "ten"], "K = 'ten'"),
        (["-p", "encoder", "clip"], "'clip' is not a known encoder"),
        (["-p", "device", "tpu"], "'tpu' is not available"),
        (["--only", "main"], "'main' is not a known notebook"),
        (["--repository", "git@github.com:a/b"], "must be like https://github.com/OWNER/NAME"),
        (["--only", "data", "-p", "K", "3"], "no notebook in this build takes K"),
    ],
)
def test_bad_options_stop_before_anything_runs(mapapsp, tmp_path, options, message):
    done = mapapsp("book", "--out", tmp_path / "out", *options)
    assert (done.exit_code, (tmp_path / "out").exists()) == (1, False)
    assert message in done.output


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".mapapsp-files")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def lay(folder, files):
    for name, text in files.items():
        write(folder / name, text)
    return folder


def test_someone_elses_sphinx_site_is_left_alone(mapapsp, tmp_path):
    theirs = dict.fromkeys([".buildinfo", ".git/HEAD", "index.html", "_sources/status.md"], "mine")
    lay(tmp_path / "html", theirs)
    (tmp_path / ".mapapsp-runs").mkdir()  # we did build here once
    assert "not a built book" in mapapsp("book", "--out", tmp_path).output
    assert contents(tmp_path / "html") == theirs


def test_a_build_replaces_our_files_and_keeps_what_a_user_added(tmp_path):
    out, added = tmp_path / "out", {".git/HEAD": "mine", "CNAME": "mine"}
    publish(lay(tmp_path / "old", {"index.html": "old", "gone.html": "old"}), [], out)
    lay(out / "html", added)
    publish(lay(tmp_path / "new", {"index.html": "new"}), [], out)
    assert contents(out / "html") == {"index.html": "new", **added}
    with pytest.raises(BuildError, match="CNAME was not written by mapapsp"):
        publish(lay(tmp_path / "newer", {"CNAME": "ours"}), [], out)


def test_only_a_result_file_that_we_wrote_is_replaced(tmp_path):
    def build(name, text):
        publish(tmp_path / "site", [write(tmp_path / "run" / name, text)], tmp_path)
        return (tmp_path / "results" / name).read_text()

    assert [build("plot.svg", text) for text in "12"] == ["1", "2"]
    shutil.copytree(RESULTS, tmp_path / "results", dirs_exist_ok=True)
    assert build("table_2.csv", "new") == "new"
    for name in ("scores.csv", "table_3.csv", "plot.svg"):
        theirs = write(tmp_path / "results" / name, "mine")
        with pytest.raises(BuildError, match=rf"{name} was not written by mapapsp"):
            build(name, "new")
        assert theirs.read_text() == "mine"
    with pytest.raises(ValueError, match=r"table_3\.csv was not written by mapapsp, or has been"):
        save_results(
            load_results(RESULTS, "table_3")[0], "table_3", Settings(results=theirs.parent)
        )


def test_plain_papermill_takes_parameters_and_refuses_a_misspelt_one(mini, mini_store, tmp_path):
    profile = ["-p", "profile", str(mini)]
    done = papermill(tmp_path, "main_results", *profile, "-p", "K", "2", "-p", "memory", "[pets]")
    assert done.returncode == 0, done.stderr
    table, _ = load_results(tmp_path / "build/results", "table_2")
    assert set(table.query("memory == 'pets'")["K"]) == {2}
    assert "did you mean K" in papermill(tmp_path, "main_results", *profile, "-p", "k", "2").stderr


def test_photographs_appear_only_with_the_data(build, real_data, tmp_path):
    assert "<img" not in (build / "html/worked_example.html").read_text(encoding="utf-8")
    done = papermill(tmp_path, "worked_example", "-p", "data", str(real_data))
    assert done.returncode == 0, done.stderr
    cells = nbformat.read(tmp_path / "out.ipynb", as_version=4).cells
    assert any("image/png" in out.get("data", {}) for c in cells for out in c.get("outputs", []))


def test_the_manuals_python_example_runs(capsys):
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "book/evaluate.md").read_text("utf-8"), re.S
    )
    exec(code, {})
    assert re.search(r"differ by -0\.\d+ to -0\.\d+", capsys.readouterr().out)
