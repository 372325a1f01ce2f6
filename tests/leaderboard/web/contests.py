"""For each kind: an atlas, the same with one case corrected, and entrants who have only the download."""

import json
from collections import deque

from tests.labels import label_rows, predictions
from tests.scoring.traces.documents import drawn, one_level
from tests.support import accepting, indexed, json_lines, unzipped, zipped


class Verifiers:
    download, corrected = "open-cases", "valid-0"

    def atlas(self, *, corrected):
        cases = [
            {"id": f"{label}-{n}", "valid": label == "valid", "text": f"{word} {n}"}
            | ({"visibility": "open"} if n < 2 else {})
            for label, word in (("valid", "good"), ("invalid", "bad"))
            for n in range(8)
        ]
        if not corrected:
            cases[0]["text"] = "bad 9"
        return "suite.zip", zipped(indexed(*cases))

    def answers(self, download, *, well):
        files = unzipped(download)
        [index] = [json.loads(text) for name, text in files.items() if name.endswith("index.json")]
        [*_, shown] = [case["path"] for case in index["cases"] if case["valid"]]
        word = next(text for name, text in files.items() if name.endswith(shown)).split()[0].decode()
        return "check.py", accepting(f"text.startswith({word!r})" if well else "False").encode()


class Paths:
    download, corrected = "questions", "q0"

    def atlas(self, *, corrected):
        walls = [[[1, 1]], [[0, 1], [1, 0]]]
        rows = [
            {"id": f"q{n}", "n": 3 + n // 2, "start": [0, 0], "goals": [[2, 2]], "obstacles": walls[n % 2]}
            for n in range(12)
        ]
        rows[0] |= {"visibility": "open"} | ({} if corrected else {"obstacles": [[1, 2], [2, 1]]})
        return "grids.jsonl", json_lines(rows).encode()

    def answers(self, download, *, well):
        rows = [json.loads(line) for line in download.splitlines()]
        answers = {row["id"]: str(self._route(row) if well else []) for row in rows}
        return "answers.json", json.dumps(answers).encode()

    def _route(self, row):
        start, [goal] = tuple(row["start"]), row["goals"]
        seen, routes = {start, *map(tuple, row["obstacles"])}, deque([[start]])
        while routes:
            if list((route := routes.popleft())[-1]) == goal:
                return route
            y, x = route[-1]
            for cell in {(y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1)} - seen:
                if 0 <= min(cell) <= max(cell) < row["n"]:
                    seen.add(cell)
                    routes.append([*route, cell])
        return []


class Traces:
    download, corrected = "questions", "map0"

    def atlas(self, *, corrected):
        files = {}
        for n in range(4):
            files[f"map{n}/page.txt"] = page = "." * (n + 3)
            files[f"map{n}/geometry.json"] = self._traced(page if corrected or n else "..")
        return "maps.zip", zipped(files)

    def answers(self, download, *, well):
        pages = {
            name: text.decode() for name, text in unzipped(download).items() if name.endswith("page.txt")
        }
        traces = {
            f"{name.split('/')[0]}.json": self._traced(page if well else ".") for name, page in pages.items()
        }
        return "traces.zip", zipped(traces)

    def _traced(self, page):
        return json.dumps(
            one_level(drawn(page), "0,0") | {"pages": [{"number": 1, "images": [{"file": "page.txt"}]}]}
        )


class Labels:
    """The example plug-in."""

    download, corrected = "questions", "q0"

    def atlas(self, *, corrected):
        rows = label_rows()
        rows[0] |= {} if corrected else {"label": "odd"}
        return "atlas.jsonl", json_lines(rows).encode()

    def answers(self, download, *, well):
        return "p.jsonl", predictions(download, wrong=lambda question: not well).encode()
