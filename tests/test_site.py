"""One smoke build of the whole book, with the real networks if they are at hand, read in a browser with no network."""

import re
import shutil
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from projects import CHAPTERS, ROOT, copy_project, dead_links, run
from pypdf import PdfReader

from graphveil.paths import data_folder

CONTENTS = yaml.safe_load((ROOT / "_toc.yml").read_text())
PAGES = [CONTENTS["root"], *(chapter["file"] for part in CONTENTS["parts"] for chapter in part["chapters"])]
ADDRESS = "http://localhost"  # Nothing listens there: the browser's requests are answered from the files.
CLIPPED = """() => [...document.querySelectorAll('article *')]
    .filter(each => each.offsetParent && !each.closest('mjx-assistive-mml'))
    .filter(each => each.getBoundingClientRect().right > innerWidth + 1
        || (each.scrollWidth > each.clientWidth + 2 && getComputedStyle(each).overflowX !== 'visible'))
    .map(each => each.outerHTML.slice(0, 100))"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("project"))
    options = {"PROFILE": "smoke", "GRAPHVEIL_DATA": str(data_folder())}
    run(project, "jupyter-book", "build", "book", "-W", "--keep-going", **options)
    return project


@pytest.fixture(scope="module")
def site(project):
    return project / "_build/html"


@pytest.fixture(scope="module")
def articles(site):
    pages = {name: BeautifulSoup((site / f"{name}.html").read_bytes(), "html.parser") for name in PAGES}
    return {name: page.article for name, page in pages.items()}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(site, browser):
    """Opens a page. The test fails if that raises an error or asks for anything but the site's files."""
    context = browser.new_context(has_touch=True)
    context.set_default_timeout(120_000)
    problems = []

    def answer(route):
        file = site / unquote(urlsplit(route.request.url).path).lstrip("/")
        if route.request.url.startswith(f"{ADDRESS}/") and file.is_file():
            route.fulfill(path=file)
        else:
            problems.append(route.request.url)
            route.abort()

    def open_page(name, width=1280, query=""):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: "THEBE_JS_URL" in error.message or problems.append(error.message))
        page.goto(f"{ADDRESS}/{name}.html{query}")
        return page

    context.route("**/*", answer)
    yield open_page
    context.close()
    assert not problems


def drawn(page):
    page.wait_for_function("!document.querySelector('.gv-view:not([hidden]) .gv-chart:not([data-state=live])')")
    return page.locator(".gv-view:not([hidden]) .gv-chart")


def shown_runs(page):
    return set(page.locator(".gv-view[data-run]:visible").evaluate_all("all => all.map(one => one.dataset.run)"))


def test_pages_are_light_and_show_no_machinery(site, articles):
    assert (site / ".nojekyll").exists()
    for name, article in articles.items():
        assert (site / f"{name}.html").stat().st_size < 3e6, name
        outputs = " ".join(output.get_text(" ") for output in article.select(".cell_output"))
        assert not re.search(r"Warning:|trial/s|np\.float|\bnan\b|GRAPHVEIL_OPENS_ON", outputs), name


@pytest.mark.data
def test_the_build_used_the_real_networks(articles):
    for chapter, network in {"real_networks": "Bitcoin", "stealth": "Cora"}.items():
        charts = articles[chapter].select("[data-run=own] .gv-chart")
        assert any(network in chart["data-spec"] for chart in charts)


def test_no_link_is_dead_and_sources_are_linked(site, articles):
    assert not dead_links(site)
    assert articles["guide/api"].select("a[href*='_modules/graphveil/hiding/dice.html']")
    unlinked = [entry.get_text() for entry in articles["references"].select(".citation") if not entry.select("p a")]
    assert not [text for text in unlinked if "Press" not in text]  # Only the books have no address.


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_shows_its_parameters_once_and_offers_its_notebook(site, articles, chapter):
    (shown,) = articles[chapter].select(".tag_parameters pre, .tag_injected-parameters pre")
    notebook = nbformat.read(site / articles[chapter].select_one(".gv-offer a")["href"], 4)
    assert shown.get_text().strip() in [cell.source for cell in notebook.cells]
    exec(shown.get_text(), {}, values := {})
    assert yaml.safe_load((ROOT / f"params/smoke/{chapter}.yml").read_text()).items() <= values.items()


@pytest.mark.parametrize("name", PAGES)
def test_charts_and_maths_are_drawn_and_nothing_is_clipped_on_a_phone(visit, name):
    page = visit(name, width=360)
    page.evaluate("window.MathJax?.startup?.promise")
    assert not page.locator("[data-mjx-error], article .math:not(:has(svg))").count()
    for tab in [None, *page.locator(".gv-tabs").first.locator("button[value=own]").all()]:
        if tab:
            tab.click()
        assert all(drawn(page).evaluate_all("all => all.map(chart => !!chart.querySelector('.role-mark > *'))"))
        assert not page.evaluate(CLIPPED)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_reader_can_touch_download_print_and_keep_the_choice_of_run(visit):
    page = visit("dice_study")
    assert shown_runs(page) == {"recorded"}
    point = drawn(page).first.locator(".mark-symbol.role-mark path").first
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.touchscreen.tap(box["x"] + 12, box["y"] - 3)
    assert "Trials" in page.locator("#vg-tooltip-element.visible").inner_text()
    with page.expect_download() as download:
        page.locator(".gv-download").first.click()
    assert download.value.path().read_text("utf-8-sig").startswith("score,sigma_c,mu,value,low,high,trials\n")

    page.emulate_media(media="print")
    assert not page.locator("article :is(button, .gv-download):visible").count()
    label = page.locator(".gv-label:visible").first
    assert label.inner_text().startswith("Recorded run")
    assert label.evaluate("label => getComputedStyle(label).color") == "rgb(0, 0, 0)"

    page.emulate_media(media="screen")
    page.locator(".gv-tabs button[value=own]").first.click()
    assert shown_runs(page) == shown_runs(visit("real_networks")) == {"own"}


def test_the_front_pages_figure_moves_through_the_budgets(visit):
    page = visit("intro")
    drawn(page).locator("input[type=range]").fill("0")
    page.get_by_text(re.compile("^0 edges and 0 feature rows changed")).wait_for()


def test_search_excerpts_are_prose(visit):
    page = visit("search", query="?q=budget")
    page.get_by_text("Search finished").wait_for()
    page.wait_for_load_state("networkidle")
    excerpts = page.locator("p.context").all_inner_texts()
    assert len(excerpts) > 5
    assert not [text for text in excerpts if re.search(r"Download|run: [\d,]+ trials|alt\.Chart|\\\(", text)]


def test_the_phone_menu_works_and_outputs_follow_the_dark_theme(visit):
    page = visit("methods", width=360)
    page.locator("button.primary-toggle:visible").first.click()
    page.locator("a:visible[href='provenance.html']").first.click()
    page.wait_for_url("**/provenance.html")
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    colours = page.locator(".text_html").evaluate_all("all => all.map(one => getComputedStyle(one).backgroundColor)")
    assert set(colours) == {"rgba(0, 0, 0, 0)"}


def test_the_pdf_has_every_figure_table_equation_and_reference(project, articles, browser):
    run(project, "graphveil", "pdf")
    text = "".join("".join(page.extract_text().split()) for page in PdfReader(project / "_build/graphveil.pdf").pages)
    study = [article for name, article in articles.items() if not name.startswith("guide/")]

    def texts(selector):
        return ["".join(each.get_text().split()).rstrip("#") for article in study for each in article.select(selector)]

    for wanted in (".caption-number", ".eqno", ".citation a[href^=http]"):
        assert texts(wanted)
        assert not [each for each in texts(wanted) if each not in text]
    assert text.count("Recordedrun:") == len(texts("[data-run=recorded]"))
    assert "ECS(agreement)" in text  # The title of a chart's panel.
    assert not re.search(r"Showcode|DownloadasCSV|Downloadthenotebook|runs\.show|\\\(|\\frac", text)


def test_render_refuses_to_overwrite_the_book(project, site):
    notebook = nbformat.v4.new_notebook(metadata={"papermill": {"end_time": "2027-01-01"}})
    nbformat.write(notebook, project / "out.ipynb")
    before = (site / "index.html").read_bytes()
    assert "holds other files" in run(project, "graphveil", "render", "out.ipynb", "--out", site, succeeds=False)
    assert (site / "index.html").read_bytes() == before
