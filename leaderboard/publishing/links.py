"""Which of an atlas's addresses a static site has, and the file in which each is kept.

A live page takes any mix of choices in its query. A static site has a file for each choice by itself.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.urls import Resolver404, resolve, reverse
from django.utils.text import slugify

from leaderboard.boards.models import Section, Standing
from leaderboard.boards.queries import Board
from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.submissions.reproduction import open_cases_name

_PAGING = {"page", "columns", Section.BASELINE.value, Section.SELF_REPORTED.value}
# For each page: its file, and the sets of parameters that go together.
_PAGES: Mapping[str, tuple[str, list[set[str]]]] = {
    "board": ("index", [{"sort", *_PAGING}, {"tag", *_PAGING}, {"by", "group", "groups", *_PAGING}]),
    "heat_map": ("heatmap", [{"by", *_PAGING}]),
    "cases": ("cases", [{"filter", "by", "group", "groups", *_PAGING}, {"filter", "submission", *_PAGING}]),
    "atlas_case": ("cases/{case}", [{"id", "page"}]),
    "plots": ("plots", [{"x", "y"}]),
    "submission": ("entries/{entry}", [{"show", "page"}, {"by", "sort", "groups"}, {"view", "groups"}]),
    "history": ("history/{entry}", [{"page"}]),
    "compare": ("comparisons/{entry}", [{"to", "show", "page"}, {"to", "by", "groups"}]),
}
# A case's own extension is not kept, since a host would serve an HTML or SVG case as a page.
_DOWNLOADS = {
    "case_download": "cases/{case}.bin",
    "open_cases": "{open_cases}",
    "questions": "questions.bin",
    "plot_file": "downloads/plot-{plot}.{form}",
    "badge": "badges/{entry}.svg",
    "api:board_file": "downloads/board.{form}",
    "api:atlas_cases_file": "downloads/cases.{form}",
    "api:cases_file": "downloads/{entry}-cases.{form}",
}


@dataclass(frozen=True)
class Target:
    path: str
    query: Mapping[str, str]
    file: str

    @property
    def is_page(self) -> bool:
        return self.file.endswith(".html")


class Links:
    def __init__(self, slug: str) -> None:
        self.permissions = AtlasPermissions.of_atlas(AnonymousUser(), slug)
        self._atlas = self.permissions.atlas
        version = self._atlas.version
        self.standings = list(
            Standing.objects.filter(version=version, pool__in=self.pools).order_by(
                "-score", "-tiebreak", "uploaded_at", "submission"
            )
        )
        self._defaults = {
            "track": version.outline.tracks[0],
            "pool": str(self.permissions.pool(version, "")) if self.pools else "",
            "version": str(version.number),
            "page": "1",
            "columns": "1",
            "groups": "1",
            "sort": "-score",
        }

    @cached_property
    def pools(self) -> list[str]:
        return list(map(str, self.permissions.pools(self._atlas.version)))

    def target(self, address: str, source: Target | None = None) -> Target | None:
        """Where a link on the page `source` leads. None if a static site has no such thing."""
        parts = urlsplit(address)
        path = parts.path or (source.path if source else "")
        if path.startswith(settings.STATIC_URL):
            return Target(path, {}, f"static/{path.removeprefix(settings.STATIC_URL)}")
        try:
            match = resolve(path)
        except Resolver404:
            return None
        route, values = match.view_name, dict(match.kwargs)
        if str(values.get("pk")).isdecimal():
            values["pk"] = int(values["pk"])  # The API's routes leave it as text.
        if route == "home":
            return self.page("board")
        if values.get("slug", self._atlas.slug) != self._atlas.slug or (
            "pk" in values and values["pk"] not in self._entries
        ):
            return None
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        if route in ("case", "submission") and (shared := self._shared_page(route, values["pk"], query)):
            return shared
        before = source.query if source and source.path == path else {}
        return self._target(route, path, values, query, before)

    def page(self, route: str, **query: str) -> Target:
        target = self.target(f"{reverse(route, args=[self._atlas.slug])}?{urlencode(query)}")
        assert target
        return target

    def _shared_page(self, route: str, submission: int, query: dict[str, str]) -> Target | None:
        """Pages for every entry on every case or group would be too many, so those for all entries serve."""
        scope = {"track": self._entries[submission][1], "pool": query.get("pool", "")}
        if route == "case":
            return self.page("atlas_case", id=query.get("id", ""), track=scope["track"])
        if "group" in query:
            facet = query.get("by") or self._atlas.version.outline.facets[0]
            board = Board.seen_by(self.permissions, **scope)
            page = "cases" if board and board.lists_cases else "board"
            return self.page(page, by=facet, group=query["group"], **scope)
        return self.page("cases", **scope) if query.get("show") == "all" else None

    def _target(
        self,
        route: str,
        path: str,
        values: Mapping[str, Any],
        query: dict[str, str],
        before: Mapping[str, str],
    ) -> Target | None:
        query = {k: v for k, v in query.items() if (v or k == "group") and v != self._defaults.get(k)}
        if "version" in query or (
            route == "compare" and not self._compared(values["pk"], query.get("to", ""))
        ):
            return None
        if route in _PAGES:
            stem, choices = _PAGES[route]
            new = {name for name, value in query.items() if before.get(name) != value} - {"track", "pool"}
            fitting = [each for each in choices if new <= each]
            if not fitting:
                return None
            kept = max(fitting, key=lambda each: len(each & query.keys())) | {"track", "pool"}
            query = {name: value for name, value in query.items() if name in kept}
            if route == "cases" and query.get("filter") == "only" and "submission" not in query:
                del query["filter"]
            pattern = f"{stem}.html"
        elif not (pattern := _DOWNLOADS.get(route, "")):
            return None
        file = PurePosixPath(
            pattern.format(
                case=_readable(query.get("id", "")),
                entry=self._entries[values["pk"]][0] if "pk" in values else "",
                open_cases=open_cases_name(self._atlas.version),
                plot=values.get("plot"),
                form=values.get("form"),
            )
        )
        if others := sorted((name, value) for name, value in query.items() if name != "id"):
            file = file.with_stem(
                f"{file.stem}--{_readable(' '.join(map(' '.join, others)), urlencode(others))}"
            )
        return Target(path, query, str(file))

    def _compared(self, submission: int, other: str) -> bool:
        """An entry is compared with the leader, and a submission with those of its own entry."""
        if not (other.isdecimal() and int(other) in self._entries):
            return False
        return int(other) in self._leaders or self._entries[int(other)][2] == self._entries[submission][2]

    @cached_property
    def _leaders(self) -> set[int]:
        ranked = (each for each in reversed(self.standings) if each.is_ranked)
        return set({(each.track, each.pool): each.submission_id for each in ranked}.values())

    @cached_property
    def _entries(self) -> dict[int, tuple[str, str, Any]]:
        """For each submission: the name of its files, its track and its entry.

        The submission that stands for an entry has the entry's name, so that links to it last.
        """
        runs = self._atlas.version.runs.order_by("submission")
        rows = list(runs.values_list("submission", "track", "submission__owner", "submission__name"))
        labels = {
            each.submission_id: each.label for each in self.standings if each.pool == self._defaults["pool"]
        }
        found: dict[int, tuple[str, str, Any]] = {}
        taken = set()
        for pk, track, owner, name in rows:
            stem = (
                f"{labels[pk]} {track}"
                if pk in labels and track != self._defaults["track"]
                else labels.get(pk, "")
            )
            if not (stem := slugify(stem.replace("/", " ").replace(".", " "))) or stem in taken:
                stem = f"{slugify(name)}--{pk}"  # No slug has two hyphens in a row.
            taken.add(stem)
            found[pk] = stem, track, (owner, name)
        return found


def _readable(text: str, exact: str = "") -> str:
    """A file name that shows the start of the text. Its digest keeps apart texts that look alike."""
    digest = hashlib.sha256((exact or text).encode()).hexdigest()[:10]
    return f"{slugify(text.replace('/', ' '))[:70]}-{digest}".lstrip("-")
