import shutil

import pytest

import meanap

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    driver = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with driver.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Open a file with all its charts drawn. Any complaint or other request fails the test."""
    problems, context = [], browser.new_context(offline=True)

    def open_file(path, width=1200):
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", lambda r: r.url == path.as_uri() or problems.append(r.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach((d) => (d.open = true))")
        for chart in page.locator(".chart").all():
            chart.locator("svg .role-mark > *").first.wait_for(state="attached")
        return page

    yield open_file
    context.close()
    assert problems == []


@pytest.fixture(scope="session")
def searches():
    """The example's two runs."""
    runs = (f"examples/search/{name}.txt" for name in ("keyword", "hybrid"))
    return [meanap.evaluate("examples/search/qrels.txt", run) for run in runs]
