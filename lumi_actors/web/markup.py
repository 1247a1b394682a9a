"""HTML to the Markdown of what a reader came for. No I/O happens here."""

from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

_UNSEEN = (
    "head, script, style, template, svg, canvas, iframe, object, select, dialog,"
    " [hidden]:not([role=tabpanel])"  # manuals keep the other languages' examples in tabs
)
_FURNITURE = (
    "nav, [role=navigation], [role=banner], [role=contentinfo], [role=search], .headerlink,"
    " :is(header, footer, aside):not(:is(main, article, section, [role=main]) *)"
)


def markdown(html: str, url: str) -> str:
    soup = BeautifulSoup(html, "lxml")
    title = " ".join(soup.title.get_text().split()) if soup.title else ""
    base = soup.select_one("base[href]")
    if base:
        url = _absolute(url, str(base["href"])) or url
    for tag in soup.select(_UNSEEN):
        tag.extract()
    content = _main(soup)
    for tag in content.select(_FURNITURE):
        tag.extract()
    for selector, name in (("a[href]", "href"), ("img[src]", "src")):
        for tag in content.select(selector):
            tag[name] = _absolute(url, str(tag[name]))
    converter = MarkdownConverter(
        heading_style="ATX", bullets="-", escape_underscores=False, table_infer_header=True
    )
    try:
        text = converter.convert_soup(content).strip()
    except RecursionError:  # nested some hundreds deep
        text = content.get_text("\n", strip=True)
    return f"Title: {title}\n\n{text}" if title and text else text


def _main(soup: BeautifulSoup) -> Tag:
    """Several articles are a list of them, and a short one is a teaser: then all is wanted."""
    furniture = sum(_length(tag) for tag in soup.select(_FURNITURE))
    for selector, least in (("main, [role=main]", 0), ("article", (_length(soup) - furniture) / 2)):
        found = soup.select(selector)
        if len(found) == 1 and _length(found[0]) > max(least, 0):
            return found[0]
    return soup


def _length(tag: Tag) -> int:
    return len(tag.get_text(strip=True))


def _absolute(base: str, link: str) -> str:
    """Empty for what cannot be followed, such as a script or inline data."""
    try:
        url = urljoin(base, link.strip())
    except ValueError:
        return ""
    return url if url.lower().startswith(("http:", "https:", "mailto:")) else ""
