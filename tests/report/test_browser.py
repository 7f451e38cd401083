"""The report in headless Chromium, opened as a local file."""

import os
import shutil

import numpy as np
import pytest

import fewgenes as fg

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="no chromium on PATH")

# They keep the browser itself from calling home.
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
TRACES = "document.getElementById('plot').data"


@pytest.fixture(scope="module")
def browser():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses to start as root
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET, chromium_sandbox=not is_root)


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's report. The test fails on a console error, an exception, a dialog or any other request."""
    page, faults = browser.new_page(reduced_motion="reduce", offline=True), []
    address = (tmp_path / "report.html").as_uri()
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url != address and faults.append(request.url))

    def open_report(result):
        result.report(tmp_path)
        page.goto(address)
        return page

    yield open_report
    page.close()
    assert faults == []


def column(page, key):
    return page.locator(f"#table tbody td[data-key={key}]").all_inner_texts()


def test_the_table_sorts_searches_and_shows_each_rows_plot(show):
    data = fg.datasets.leukemia()
    result = fg.permutation_test(data, top=150, n_shuffles=20, threads=1).result
    page = show(result)
    assert page.locator("#verdict").inner_text().startswith("This beats chance")
    assert page.locator("#histograms .barlayer").count() == 4
    assert page.locator("#rule").inner_text() == result.best().rule

    page.click("#table th[data-key=margin]")
    assert column(page, "row") == [str(row) for row in result.panels["margin"].nlargest(100).index]
    page.click("#table th[data-key=margin]")
    assert column(page, "row")[0] == "0"
    page.locator("#table tbody tr").last.scroll_into_view_if_needed()
    sync_api.expect(page.locator("#table tbody tr")).to_have_count(151)

    page.fill("#search", "LYMPHOTOXIN cystatin")
    assert "U89922_s_at, M27891_at" in column(page, "genes")
    assert len(column(page, "genes")) < 5
    page.fill("#search", "")
    page.click("#table th[data-key=row]")
    page.locator("#table tbody tr").nth(4).click()
    page.keyboard.press("ArrowDown")
    panel = result.panel(5)
    assert page.locator("#rule").inner_text() == panel.rule
    _, line, _, positives = (np.array(each).T for each in page.evaluate(f"{TRACES}.map((t) => [t.x, t.y])"))
    assert positives == pytest.approx(data.X.loc[data.y == "AML", list(panel.genes)].to_numpy(), rel=1e-6)
    assert line @ panel.weights + panel.intercept == pytest.approx([0, 0], abs=1e-9)

    page.click("[data-view=scores]")
    assert page.evaluate(f"{TRACES}[3].y") == pytest.approx(panel.scores(data.X)[data.y == "AML"].tolist(), abs=1e-5)


def test_names_stay_text_and_a_triple_turns(show, hostile):
    result = fg.scan(hostile, max_size=3, max_errors=None, top=3, threads=1)
    page, best = show(result), result.best()
    assert page.locator("#rule").inner_text() == best.rule
    assert column(page, "genes")[0] == ", ".join(best.names)
    assert page.locator("main script, main img, main u").count() == 0
    assert "<script>alert(4)</script>" in page.locator("#read").inner_text()

    if page.locator("[data-view=genes]").is_enabled():  # it needs WebGL
        corners = np.array(page.evaluate(f"{TRACES}.slice(-1).flatMap((t) => [t.x, t.y, t.z])")).T
        assert corners @ best.weights + best.intercept == pytest.approx([0] * 4, abs=1e-9)
        eye = "document.getElementById('plot').layout.scene.camera.eye.x"
        before = page.evaluate(eye)
        page.emulate_media(reduced_motion="no-preference")
        page.locator("#table tbody tr").first.click()
        for _ in range(200):
            if page.evaluate(eye) != pytest.approx(before):
                break
            page.wait_for_timeout(50)
        assert page.evaluate(eye) != pytest.approx(before)

    page.click("#sizes button[value='2']")
    pair = result.best(2)
    assert page.locator("#plot .xtitle, #plot .ytitle").all_text_contents() == list(pair.names)
    assert page.evaluate(f"{TRACES}.at(-1).x.length") == pair.errors > 0


def test_a_quadruple_shows_its_scores(show, make_data):
    page = show(fg.scan(*make_data(4, 120), max_size=4, threads=1))
    assert page.locator("#plot .ytitle").text_content() == "Score"
    assert page.locator("[data-view=genes]").is_disabled()
