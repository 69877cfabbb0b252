import shutil

import duckdb
import pytest

from segmentation_pipeline.report.charts.canvas import FONT_SIZE, WIDTH
from segmentation_pipeline_tests.report.awkward import CJK, DATES, LEVELS, MARKUP, MONEY, report_of
from segmentation_pipeline_tests.running import table

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.fail("chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, published):
    """The report, which may log nothing and fetch nothing, whatever a test does with it."""
    page, logged, fetched = browser.new_page(has_touch=True, offline=True), [], []
    page.on("console", lambda message: logged.append(message.text))
    page.on("pageerror", lambda error: logged.append(str(error)))
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(report_of(published).as_uri())
    yield page
    page.close()
    assert logged == []
    assert [url for url in fetched if not url.startswith("data:")] == [
        report_of(published).as_uri()
    ]


def cloud(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.evaluate("document.getElementById('cloud').toDataURL()")


def middle_of_cloud(page):
    page.locator("#cloud").scroll_into_view_if_needed()
    box = page.locator("#cloud").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_users_text_stays_text(page, published):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    shown = page.inner_text("body")
    assert all(text in shown for text in (MARKUP, MONEY, CJK, *LEVELS))
    assert page.evaluate("window.ran") is None


def test_a_copied_rule_selects_its_segment_in_this_snapshot_only(page, published):
    files = published / "customers" / "*" / "*.parquet"
    with duckdb.connect() as database:
        database.execute(f"CREATE VIEW customers AS FROM '{files}'")
        queries = page.locator(".rule pre").all_text_contents()
        found = [len(database.execute(query).fetchall()) for query in queries]
    assert found == table(published, "segments", DATES[-1]).customers.tolist()


def test_a_cards_link_opens_its_rule(page):
    page.click("#segment-2 >> text=SQL rule")
    assert page.locator("#rule-2 pre").is_visible()


def test_a_phone_shows_every_cell_of_the_heat_map_and_legible_charts(page):
    page.set_viewport_size({"width": 390, "height": 800})
    ends = page.locator(".heat td").evaluate_all("all => all.map(td => td.getBoundingClientRect())")
    assert ends and all(cell["width"] > 30 and cell["right"] <= 390 for cell in ends)
    assert page.locator("#maps img").first.bounding_box()["width"] / WIDTH * FONT_SIZE / 72 > 11.5


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_is_wider_than_the_screen(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_cloud_turns_under_a_mouse(page):
    (x, y), before = middle_of_cloud(page), cloud(page)
    page.mouse.move(x, y)
    assert cloud(page) == before
    page.mouse.down()
    page.mouse.move(x + 80, y + 20)
    assert cloud(page) != before


def test_the_cloud_turns_under_a_finger(page):
    (x, y), before = middle_of_cloud(page), cloud(page)
    session = page.context.new_cdp_session(page)
    for kind, moved in (("touchStart", 0), ("touchMove", 40), ("touchMove", 80)):
        touch = {"type": kind, "touchPoints": [{"x": x + moved, "y": y}]}
        session.send("Input.dispatchTouchEvent", touch)
    assert cloud(page) != before


def test_the_cloud_rotates_only_on_request(page):
    assert cloud(page) == cloud(page)
    page.click("#cloud-rotate")
    assert cloud(page) != cloud(page)
    page.click("#cloud-rotate")
    assert cloud(page) == cloud(page)


def test_the_cloud_takes_each_algorithms_clusters(page, published):
    candidates = table(published, "candidates", DATES[-1])
    assert "Cluster" not in page.inner_text("#cloud-legend")
    for model in candidates[candidates.selected].itertuples():
        page.select_option("#cloud-colouring", label=model.algorithm)
        assert page.inner_text("#cloud-legend").count("Cluster") == model.k


def test_folded_rules_open_in_print(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = false)")
    folded = page.locator(".rule").first.bounding_box()["height"]
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".rule").first.bounding_box()["height"] > folded
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator(".rule").first.bounding_box()["height"] == folded
