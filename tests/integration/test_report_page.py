import shutil

from playwright.sync_api import sync_playwright

import seamjit
from tests.test_explain import HOSTILE, hostile


def test_the_page_is_self_contained_and_its_text_stays_text(tmp_path):
    path = tmp_path / "report.html"
    seamjit.jit(hostile).explain(HOSTILE, 100).save(path)
    requests, messages = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 700, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.goto(path.as_uri())
        assert HOSTILE in page.title()
        assert HOSTILE in page.inner_text("h1")
        assert HOSTILE in page.inner_text("table")
        assert page.locator("b, script").count() == 0
        assert page.locator("svg rect").count() >= 3
        assert page.locator("svg").is_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        browser.close()
    assert requests == [path.as_uri()]
    assert not messages
