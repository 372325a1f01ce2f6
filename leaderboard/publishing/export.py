"""Saves an atlas's own pages, as a visitor gets them, in a folder that needs no server."""

import html
import json
import posixpath
import re
import shutil
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.contrib.staticfiles import finders
from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.shortcuts import render
from django.test import RequestFactory
from django.urls import resolve, reverse
from django.utils.http import parse_header_parameters

from leaderboard.publishing.links import Links, Target
from scoring.core.errors import InputError

# People's text is escaped, so whatever looks like a tag is one.
_LINK = re.compile(r'(<(a|link|script|img)\b[^<>]*?) (href|src)="([^"]*)"')
_API_ROWS = 1000


@dataclass(frozen=True)
class StaticSite:
    """Templates find it as `request.static_site`, and leave out what needs a server."""

    unscored: Sequence[tuple[str, str]]


class Exporter:
    def __init__(self, slug: str, folder: Path, unscored: Sequence[tuple[str, str]] = ()) -> None:
        """`folder` is empty."""
        self._slug, self._folder, self._site = slug, folder, StaticSite(unscored)
        try:
            self._links = Links(slug)
        except Http404:
            raise InputError(f"This site has no atlas {slug!r} that a visitor can see.") from None
        self._waiting: deque[Target] = deque()
        self._seen: dict[str, str | None] = {}
        """For each file, the attribute that a link to it gains. None where a visitor gets no such file."""

    def run(self) -> None:
        self._reach(self._links.page("board"))
        for standing in self._links.standings:
            for route in ("badge", "history"):
                self._reach(self._links.target(reverse(route, args=[standing.submission_id])))
        if self._links.pools:
            self._save_data()
        while self._waiting:
            self._save_page(self._waiting.popleft())
        self._file(".nojekyll").touch()

    def _save_page(self, target: Target) -> None:
        page = self._get(target.path, target.query).getvalue().decode()
        self._file(target.file).write_text(_LINK.sub(lambda tag: self._relink(tag, target), page), "utf-8")

    def _save_data(self) -> None:
        """The API's board and cases for each track, and what the pages' search looks through."""
        index = []
        for place, track in enumerate(self._links.permissions.atlas.version.outline.tracks):
            for name, route in (("board", "api:get_board"), ("cases", "api:get_cases")):
                whole = self._all_pages(reverse(route, args=[self._slug]), track)
                file = self._file(f"{name}-{place + 1}.json" if place else f"{name}.json")
                file.write_text(json.dumps(whole))
            if not place:
                index = [
                    [each["id"], each["title"], self._links.page("atlas_case", id=each["id"]).file]
                    for each in whole["items"]
                ]
        self._file("case-index.js").write_text(f"window.caseIndex = {json.dumps(index)};\n")

    def _all_pages(self, path: str, track: str) -> dict[str, Any]:
        items: list[Any] = []
        while True:
            reply = self._get(path, {"track": track, "limit": _API_ROWS, "offset": len(items)})
            page: dict[str, Any] = json.loads(reply.getvalue())
            items += page["items"]
            if len(items) >= page["count"]:
                return page | {"items": items, "count": len(items)}

    def _relink(self, tag: re.Match[str], source: Target) -> str:
        start, name, attribute, address = *tag.group(1, 2, 3), html.unescape(tag[4])
        parts = urlsplit(address)
        if address.startswith("#") or (name == "a" and (parts.scheme or parts.netloc)):
            return tag[0]
        target = self._links.target(address, source)
        if not target or (more := self._reach(target)) is None:
            return start
        relative = posixpath.relpath(f"/{target.file}", posixpath.dirname(f"/{source.file}"))
        fragment = f"#{html.escape(parts.fragment)}" if parts.fragment else ""
        return f'{start} {attribute}="{relative}{fragment}"{more}'

    def _reach(self, target: Target | None) -> str | None:
        if target and target.file not in self._seen:
            self._seen[target.file] = "" if target.is_page else self._download(target)
            if target.is_page:
                self._waiting.append(target)
        return self._seen[target.file] if target else None

    def _download(self, target: Target) -> str | None:
        if target.path.startswith(settings.STATIC_URL):
            name = target.path.removeprefix(settings.STATIC_URL)
            if ".." in name or not isinstance(found := finders.find(name), str) or not Path(found).is_file():
                return None
            shutil.copyfile(found, self._file(target.file))
            return ""
        reply = self._get(target.path, target.query)
        if reply.status_code != 200:
            return None
        with self._file(target.file).open("wb") as file:
            file.writelines(reply)
        name = parse_header_parameters(reply.get("Content-Disposition", ""))[1].get("filename", "")
        return f' download="{html.escape(name)}"' if name else ""

    def _get(self, path: str, query: Mapping[str, Any]) -> Any:
        request: Any = RequestFactory(SERVER_NAME="localhost").get(path, query)
        request.user, request.static_site, request.resolver_match = AnonymousUser(), self._site, resolve(path)
        view, arguments, named = request.resolver_match
        try:
            return view(request, *arguments, **named)
        except (Http404, PermissionDenied):
            return render(request, "404.html", status=404)

    def _file(self, name: str) -> Path:
        (path := self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        return path
