"""The built book in a real browser, with no network."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import yaml

from tests.support import ROOT, need, need_program

TOC = yaml.safe_load((ROOT / "book/_toc.yml").read_text())
PAGES = [TOC["root"], *(chapter["file"] for part in TOC["parts"] for chapter in part["chapters"])]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("google-chrome") or need_program("chromium")
    with need("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_on_a_phone(browser, build, name):
    page, problems = browser.new_page(viewport={"width": 390, "height": 800}, offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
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
            target = Path(unquote(url.path)).read_text(encoding="utf-8")
            assert not url.fragment or f'id="{url.fragment}"' in target, link
    page.close()
