"""Looks at a published folder."""

import re
from base64 import b64decode
from functools import cache
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup

from tests.support import unzipped


def read(path):
    return BeautifulSoup(path.read_text(), "html.parser")


def texts(path, selector):
    return [" ".join(each.text.split()) for each in read(path).select(selector)]


def files_of(site):
    return {
        path.relative_to(site).as_posix(): path.read_bytes() for path in site.rglob("*") if path.is_file()
    }


def all_text(site):
    """Every name and content, with what is inside the pages' downloads and inside any zip."""

    def opened(content):
        if content.startswith(b"PK"):
            return b"".join(name.encode() + each for name, each in unzipped(content).items())
        return content + b"".join(
            opened(b64decode(each)) for each in re.findall(rb';base64,([^"]*)', content)
        )

    return b"".join(name.encode() + opened(each) for name, each in files_of(site).items()).decode("latin-1")


def check_links(site):
    """Every link leads to a file of the folder by a relative address, and any host serves every name."""
    page_at, names = cache(read), set(files_of(site)) - {".nojekyll", ".minrank-files", "CNAME"}
    # GitHub Pages may drop what starts with a dot or an underscore, and a checkout may ignore letter case.
    assert [
        name for name in names if not re.fullmatch(r"([a-z]+/)*[a-z\d][a-z\d_-]{0,150}\.[a-z]+", name)
    ] == []
    assert (site / ".nojekyll").exists()
    for path in site.rglob("*.html"):
        page = page_at(path)
        assert not page.select("form:not([role=search]), [hx-get], .top nav"), path
        ids = [tag["id"] for tag in page.select("[id]")]
        assert len(ids) == len(set(ids)), path
        for tag in page.select("a:not(#history th a), link, script, img"):
            addresses = [tag.get("href") or tag["src"], *tag.get("data-files", "").split()]
            for address in map(urlsplit, addresses):
                if address.path and not (tag.name == "a" and address.scheme in ("https", "data")):
                    assert not any([address.netloc, address.path.startswith("/")]), (path, tag)
                    found = (path.parent / unquote(address.path)).resolve()
                    assert (found.is_file(), found.is_relative_to(site)) == (True, True), (path, tag)
                    if address.fragment.startswith(("entry-", "row-")):
                        assert page_at(found).find(id=address.fragment), (path, tag)
