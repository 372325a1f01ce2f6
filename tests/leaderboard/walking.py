"""Visits every route of the site, so that a new one is covered without anyone adding it."""

import html
import re
from itertools import product
from urllib.parse import urlencode, urljoin

from django.urls import URLResolver, get_resolver

from leaderboard.atlases.models import Atlas
from leaderboard.submissions.models import Run, Submission
from tests.support import unzipped

_PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
_LINK = re.compile(r'(?:href|hx-get)="([/?][^"#]*)')
# The admin's own catch-alls, which only redirect.
_REDIRECTS = ("(?P<url>", "(?P<app_label>", "r/<")


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, route)
        elif not any(part in route for part in _REDIRECTS):
            yield route


def addresses(slug):
    """Each route, with every row of the atlas in place of its parameters."""
    atlas = Atlas.objects.get(slug=slug)
    values = {
        "slug": [slug],
        "pk": [each.pk for each in atlas.submissions.all()],
        "number": sorted({each.number for each in (*atlas.versions.all(), *atlas.challenges.all())}),
        "name": ["source", "only.txt", "private-cases.txt"],
        "plot": ["sides", "tokens"],
        **{name: ["1"] for name in ("key", "uidb64", "token", "id")},
    }
    runs = [each.pk for each in Run.objects.filter(version__atlas=atlas)]
    for route in dict.fromkeys(routes()):
        values["object_id"] = runs if "/run/" in route and "change" in route else [atlas.pk]
        values["form"] = ["csv", "svg" if "/plots/" in route else "json"]
        names = _PARAMETER.findall(route)
        assert set(names) <= set(values), f"the walk does not know how to fill in {route}"
        for chosen in product(*map(values.get, names)):
            filled = dict(zip(names, chosen, strict=True))
            yield "/" + _PARAMETER.sub(lambda match, filled=filled: str(filled[match[1]]), route)


def replies(client, queries=(), slug="suite"):
    """The text of every reply, with archives opened. A page is asked for again with each of the queries."""
    return (_text(reply) for _, reply in _visits(client, queries, slug))


def replies_by_address(client, queries=(), *, follow=False):
    """Each with its status. `follow` adds what the routes' pages link to."""
    found = {
        address: f"{reply.status_code} {_text(reply)}" for address, reply in _visits(client, queries, "suite")
    }
    pages = [(address, text) for address, text in found.items() if follow and "?" not in address]
    links = {urljoin(address, html.unescape(link)) for address, text in pages for link in _LINK.findall(text)}
    for link in sorted(links - found.keys()):
        if link.startswith(("/atlases/", "/submissions/", "/api/")):
            found[link] = f"{(reply := client.get(link)).status_code} {_text(reply)}"
    return found


def _visits(client, queries, slug):
    first = Submission.objects.order_by("pk").first().pk
    for address in addresses(slug):
        yield address, (plain := client.get(address))
        # Django parses the query when it is first looked at, so this tells whether one could matter.
        if "GET" in vars(plain.wsgi_request) and not address.startswith(("/admin/", "/accounts/")):
            for query in queries:
                asked = f"{address}?{urlencode({'to': first, **query})}"
                yield asked, client.get(asked)


def _text(reply):
    content = reply.getvalue()
    if content.startswith(b"PK"):
        content = b"\n".join(name.encode() + data for name, data in unzipped(content).items())
    return content.decode(errors="replace")


def everything_seen(client, queries=(), slug="suite"):
    return "\n".join(replies(client, queries, slug))


def never_seen(client, texts, queries=()):
    """Those of the texts that are on no route. The walk ends as soon as all are found."""
    left = set(texts)
    for reply in replies(client, queries):
        if not (left := {text for text in left if text not in reply}):
            break
    return left
