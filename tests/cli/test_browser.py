"""The built book in a real browser, with no network."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import yaml

from tests.support import ROOT, need

TOC = yaml.safe_load((ROOT / "book/_toc.yml").read_text())
CHAPTERS = [chapter for part in TOC["parts"] for chapter in part["chapters"]]
PAGES = [
    TOC["root"],
    *(page["file"] for one in CHAPTERS for page in (one, *one.get("sections", []))),
]

# The header of each table, folded or not, that is wider than an element around it.
CUT_TABLES = """() => {
    document.querySelectorAll('article details').forEach(fold => fold.open = true);
    const excess = (table, box) => box.tagName === 'MAIN' ? 0 : Math.max(
        table.scrollWidth - box.offsetWidth, excess(table, box.parentElement));
    return [...document.querySelectorAll('article table')]
        .filter(table => excess(table, table) > 1)
        .map(table => `${excess(table, table)} px: ${table.rows[0].innerText}`);
}"""


@pytest.fixture(scope="module")
def tab(browser):
    """One for all pages, as a new one takes longer than a page, and the errors that it has seen."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    return page, problems


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_on_a_phone_and_its_tables_on_a_laptop(tab, build, name):
    page, problems = tab
    problems.clear()
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((build / f"html/{name}.html").as_uri())
    page.wait_for_function(
        "[...document.querySelectorAll('.math')].every(e => e.querySelector('svg'))"
    )

    assert not problems
    assert page.locator("[data-mjx-error]").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for link in page.evaluate("[...document.querySelectorAll('article a')].map(a => a.href)"):
        if (url := urlparse(link)).scheme == "file":
            target = Path(unquote(url.path)).read_bytes()
            assert not url.fragment or f'id="{url.fragment}"'.encode() in target, link
    unlinked = page.locator("article code:not(a *)").all_text_contents()
    assert not [text for text in unlinked if re.fullmatch(r"results/\w+\.\w+", text)]

    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate(CUT_TABLES) == []


@pytest.mark.parametrize(("width", "height"), [(390, 844), (1280, 900)])
def test_the_first_screen_has_the_findings_and_the_figure(browser, build, width, height):
    page = browser.new_page(viewport={"width": width, "height": height}, offline=True)
    page.goto((build / "html/index.html").as_uri())
    shown = [*page.locator(".tag_front li").all(), page.locator("article img").first]
    assert len(shown) == 4
    assert max(box["y"] + box["height"] for box in (one.bounding_box() for one in shown)) <= height
    page.close()


@pytest.fixture
def phone(browser):
    page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, offline=True)
    yield page
    page.close()


def test_a_tap_in_the_contents_closes_them(phone, build):
    phone.goto((build / "html/rerun.html").as_uri())
    phone.locator(".secondary-toggle:visible").tap()
    phone.locator("dialog[open] nav a").last.tap()
    assert phone.locator("dialog[open]").count() == 0


@pytest.mark.parametrize(
    ("name", "box"), [("main_results", ".results"), ("rerun", ".pst-scrollable-table-container")]
)
def test_a_long_table_keeps_its_headings_on_a_phone(phone, build, name, box):
    phone.goto((build / f"html/{name}.html").as_uri())
    scrolled, heading = phone.locator(box).evaluate_all(
        """boxes => {
            const box = boxes.sort((a, b) => b.scrollHeight - a.scrollHeight)[0];
            box.scrollTop = 300;
            const top = element => element.getBoundingClientRect().top;
            return [box.scrollTop, top(box.querySelector('thead')) - top(box)];
        }"""
    )
    assert (scrolled, heading) == pytest.approx((300, 0), abs=2)


def test_a_solution_stays_in_its_box_on_a_phone(phone, build):
    phone.goto((build / "html/reading_curves.html").as_uri())
    phone.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    excess = "codes => codes.map(code => code.scrollWidth - code.clientWidth)"
    assert set(phone.locator(".tag_solution pre").evaluate_all(excess)) == {0}


def test_the_index_of_tables_lands_on_each(browser, build):
    page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    page.goto((build / "html/contents.html").as_uri())
    page.get_by_role("link", name="Table 6", exact=True).click()
    page.wait_for_function(
        """() => {
            const top = document.querySelector('#every-value table')?.getBoundingClientRect().top;
            return top > 0 && top < 800;
        }"""
    )
    assert page.url.endswith("components.html#every-value")
    page.close()


@pytest.mark.parametrize("width", [390, 900])
@pytest.mark.parametrize("button", [".primary-toggle", ".secondary-toggle"])
def test_a_menu_opens_and_leads_somewhere(browser, build, width, button):
    page = browser.new_page(viewport={"width": width, "height": 800}, has_touch=True, offline=True)
    start = (build / "html/rerun.html").as_uri()
    page.goto(start)
    page.locator(f"{button}:visible").tap()
    page.locator("dialog[open] nav a").first.tap()
    page.wait_for_url(lambda url: url != start)
    page.close()


@pytest.mark.parametrize(
    ("words", "name"),
    [("Table 3", "retrieval_sets"), ("table b.2", "baselines"), ("FOIL", "data")],
)
def test_a_search_puts_the_right_page_first(browser, build, words, name):
    page = browser.new_page(offline=True)
    page.goto(f"{(build / 'html/search.html').as_uri()}?q={words}")
    page.get_by_text("Search finished").wait_for()
    found = [link.get_attribute("href") for link in page.locator("ul.search li > a").all()]
    assert found[0].startswith(f"{name}.html")
    assert words != "FOIL" or "main_results.html" in found  # where it is only in a table
    page.close()


def test_each_reference_links_to_its_paper(browser, build):
    page = browser.new_page(offline=True)
    page.goto((build / "html/bibliography.html").as_uri())
    references = page.locator("article .citation")
    assert references.count() > 10
    assert references.filter(has_not=page.locator("a[href^=https]")).all_inner_texts() == []
    page.close()


@pytest.mark.parametrize("name", ["saying_no", "memory_lesson"])
def test_every_control_changes_its_figure(browser, build, name):
    page = browser.new_page(offline=True)
    page.goto((build / f"html/{name}.html").as_uri())
    controls = page.locator("form.widget input").all()
    assert controls
    for control in controls:
        figure, words = (control.locator(f"xpath=../../*[last() - {n}]") for n in (0, 1))
        before = figure.screenshot(), words.inner_text()
        control.press("End" if control.input_value() == "0" else "Home")
        assert figure.screenshot() != before[0]
        assert words.inner_text() not in (before[1], "")
    page.close()


def test_solutions_are_folded(browser, build):
    page = browser.new_page(offline=True)
    page.goto((build / "html/saying_no.html").as_uri())
    code = page.locator(".tag_solution .highlight").first
    assert not code.is_visible()
    page.get_by_text("Show the solution").first.click()
    assert code.is_visible()
    page.close()


@pytest.fixture
def lab(mapapsp, tmp_path):
    """The address of a JupyterLab on loopback that serves the student copies."""
    need("jupyterlab")
    mapapsp("notebooks", tmp_path / "course", "--student")
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    own = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"], str(tmp_path))
    with subprocess.Popen(
        command, cwd=tmp_path / "course", env=os.environ | own, stderr=subprocess.PIPE, text=True
    ) as server:
        found = (re.search(r"http://127\S+/lab\?token=\w+", line) for line in server.stderr)
        yield next(filter(None, found))[0]
        server.terminate()
        server.communicate()


def test_a_student_copy_runs_in_jupyterlab_up_to_its_first_exercise(browser, lab):
    page = browser.new_page(viewport={"width": 1200, "height": 5000})
    page.set_default_timeout(120_000)
    page.goto(lab.replace("/lab?", "/lab/tree/1_saying_no.ipynb?"))
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    page.locator(".jp-OutputArea").get_by_text("Not yet: replace").wait_for()
    page.locator("form.widget input").first.press("End")
    assert "Withheld: 7" in page.locator("form.widget").first.inner_text()
    page.close()
