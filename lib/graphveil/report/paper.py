"""The study as one PDF: the site's chapters without their code, laid out by paper.html and printed by Chromium."""

import io
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jinja2
from bs4 import BeautifulSoup, Tag
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from graphveil.report.extension import MATHJAX
from graphveil.version import RELEASE

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_FOR_THE_WEB = (
    ".cell_input, summary, .web-only, .tag_web-only, [hidden], .headerlink, .gv-offer, .gv-download, .toctree-wrapper"
)
_SECONDS_TO_DRAW = 600


def write_paper(site: Path, file: Path) -> None:
    """Print every page of the site that is not part of the guide."""
    browser = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if browser is None:
        raise FileNotFoundError("the PDF is printed by a browser; install chromium, as by `apt install chromium`")
    if not (site / "index.html").exists():
        raise FileNotFoundError(f"{site} holds no site; run `jupyter-book build book` first")
    articles = dict(_study(site))
    for name, article in articles.items():
        _fit_for_print(article, name, list(articles))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser, args=["--font-render-hinting=none"]).new_page()
        source = file.with_suffix(".html").resolve()
        source.write_text(_one_document(articles, site), encoding="utf-8")
        page.goto(source.as_uri(), timeout=1000 * _SECONDS_TO_DRAW)
        page.evaluate("layOut()")
        # Only a first printing tells on which page each chapter starts.
        draft = PdfReader(io.BytesIO(_print(page)))
        starts = {name: draft.get_destination_page_number(place) for name, place in draft.named_destinations.items()}
        page.evaluate("starts => numberContents(starts)", starts)
        file.write_bytes(_print(page))
        source.unlink()


def _study(site: Path) -> Iterator[tuple[str, Tag]]:
    """Each page's name and text, in reading order."""
    redirect: Any = BeautifulSoup((site / "index.html").read_bytes(), "html.parser").meta
    file = site / redirect["content"].partition("url=")[2]
    while True:
        page: Any = BeautifulSoup(file.read_bytes(), "html.parser")
        following = page.select_one("link[rel=next]")
        if file.parent.resolve() == site.resolve():
            yield file.stem, page.select_one("article.bd-article")
        if following is None:
            return
        file = file.parent / following["href"]


def _fit_for_print(article: Tag, name: str, printed: list[str]) -> None:
    """Drop what is for the web, and the run behind the other tab. Links between pages become inner links."""
    for element in article.select(_FOR_THE_WEB):
        element.decompose()
    for folded in article.select("details"):
        folded.unwrap()
    for heading in article.select("section[id] > :is(h1, h2, h3)"):  # Text moves past figures, and out of its section.
        heading["id"] = heading.find_parents("section")[0].attrs.pop("id")
    article["id"] = name
    for element in article.select("[id]"):
        element["id"] = f"{name}-{element['id']}"
    for link in article.select("a[href]"):
        address = urlsplit(str(link["href"]))
        if address.scheme:
            continue
        page = address.path.removesuffix(".html") or name
        if page in printed:
            link["href"] = f"#{page}-{address.fragment}" if address.fragment else f"#{page}"
        else:
            link.unwrap()


def _one_document(articles: dict[str, Any], site: Path) -> str:
    layout = Path(__file__).with_name("paper.html").read_text(encoding="utf-8")
    return jinja2.Template(layout, autoescape=True).render(
        articles={name: str(article) for name, article in articles.items()},
        titles={name: article.h1.get_text() for name, article in articles.items()},
        site=site.resolve().as_uri(),
        fonts=next(MATHJAX.rglob("MathJax_Main-Regular.woff")).parent.as_uri(),
        release=RELEASE,
    )


def _print(page: Any) -> bytes:
    return page.pdf(prefer_css_page_size=True, print_background=True, outline=True, tagged=True)
