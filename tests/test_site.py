"""A smoke build of the whole book, read in a browser that has no network."""

import re
import shutil

import pytest
from projects import CHAPTERS, copy_project, run


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("project"))
    run(project, "jupyter-book", "build", "book", "-W", "--keep-going", PROFILE="smoke")
    return project / "_build/html"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(site, browser):
    """Opens a page. The test fails if that raises an error or asks for anything but a local file."""
    context, problems = browser.new_context(offline=True), []

    def open_page(name, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: "THEBE_JS_URL" in error.message or problems.append(error.message))
        page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.goto((site / f"{name}.html").as_uri())
        return page

    yield open_page
    context.close()
    assert not problems


def drawn(page):
    page.wait_for_function("!document.querySelector('.gv-view:not([hidden]) .gv-chart:not([data-state=live])')")
    return page.locator(".gv-view:not([hidden]) .gv-chart")


def test_pages_are_light_and_show_no_machinery(site):
    for page in site.rglob("*.html"):
        assert page.stat().st_size < 3e6, page
        assert not re.search(r"Warning:|trial/s|np\.float|\bnan%", page.read_text()), page
    assert ", from NetworkX." in (site / "real_networks.html").read_text()


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_charts_are_live_numbered_and_fit_a_phone(visit, chapter):
    page = visit(chapter, width=390)
    for tab in page.locator(".gv-tabs:has(button)").first.locator("button").all():
        tab.click()
        charts = drawn(page)
        assert charts.count() >= page.locator("figure figcaption .caption-number").count() > 0
        for chart in charts.all():
            assert chart.locator(".role-mark > *").count() > 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_reader_can_hover_download_and_move_through_the_budgets(visit):
    page = visit("dice_study")
    drawn(page).first.locator(".mark-symbol.role-mark path").first.hover(force=True)
    assert "Trials" in page.locator("#vg-tooltip-element").inner_text()
    with page.expect_download() as download:
        page.locator(".gv-download").first.click()
    assert download.value.path().read_text("utf-8-sig").startswith("score,sigma_c,mu,value,low,high,trials\n")

    page = visit("intro")
    drawn(page).locator("input[type=range]").fill("0")
    page.get_by_text(re.compile("^0 edges and 0 feature rows changed")).wait_for()


def test_maths_and_the_phone_menu_work(visit):
    page = visit("methods", width=390)
    page.locator("mjx-container svg").first.wait_for()
    assert not page.locator("[data-mjx-error]").count()
    page.locator("button.primary-toggle:visible").first.click()
    page.locator("a:visible", has_text="Ethics and limits").first.click()
    page.wait_for_url("**/ethics.html")


def test_tables_and_notes_follow_the_dark_theme(visit):
    page = visit("hidability")
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    backgrounds = page.locator(".text_html").evaluate_all(
        "all => all.map(one => getComputedStyle(one).backgroundColor)"
    )
    assert set(backgrounds) == {"rgba(0, 0, 0, 0)"}
