"""A plug-in, with an atlas of any size and answers that need only the entrants' download."""

import json

from tests.support import ROOT, json_lines

PACKAGE = ROOT / "tests/labels_plugin"
GROUPS = ("north", "south", "west")


def label_of(text):
    return ("even", "odd")[int(text.split()[-1]) % 2]


def label_rows(each=12):
    """So many cases in each group. A text reads "north 7", and its label says whether the number is odd."""
    texts = [f"{group} {number}" for number in range(each) for group in GROUPS]
    return [
        {"id": f"q{at}", "text": text, "label": label_of(text), "group": text.split()[0]}
        for at, text in enumerate(texts)
    ]


def label_atlas(rows=None):
    return {"atlas.jsonl": json_lines(label_rows() if rows is None else rows)}


def predictions(questions, wrong=lambda question: False):
    """Answers the download, rightly but for the questions ({"id", "text"}) that `wrong` picks."""
    return json_lines(
        {"id": question["id"], "prediction": "neither" if wrong(question) else label_of(question["text"])}
        for question in map(json.loads, questions.splitlines())
    )
