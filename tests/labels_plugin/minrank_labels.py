"""Predicted labels, ranked by the worst group's accuracy. Each group is a side, and minrank does the rest."""

import re
from collections import defaultdict

from scoring.plugins import (
    Case,
    Control,
    Finding,
    InputError,
    Judgement,
    Kind,
    Listing,
    Paragraph,
    Reading,
    Tally,
    Visibility,
    has_columns,
    json_lines,
    read_table,
)

COLUMNS = ("text", "label", "group")
MOST_GROUPS = 50


def plain(label: str) -> str:
    """Letter case does not count, and a data frame may have turned the label 7 into 7.0."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label.casefold())


class Labels(Kind[dict[str, str]]):
    name = "labels"
    title = "Predicted labels"
    looks_like = "a CSV or JSON Lines file with id, text, label and group"
    questions_name = "questions.jsonl"
    example_name = "predictions.jsonl"

    def recognises(self, tree):
        return has_columns(tree, ("label", "group"))

    def read_atlas(self, tree, limits):
        cases = []
        for case_id, row in read_table(tree, COLUMNS, limits).items():
            visibility, group = row.pop("visibility"), row["group"]
            cases.append(Case(case_id, row, {group: 1}, {"group": group}, visibility=visibility))
        if (count := len({case.data["group"] for case in cases})) > MOST_GROUPS:
            raise InputError(f"{tree.name} has {count:,} groups, and the limit is {MOST_GROUPS}.")
        return Reading(cases)

    def read_submission(self, source, context):
        rows = read_table(source.tree(), ["prediction"], context.limits, ids=context.atlas.ids)
        return {case_id: row["prediction"] for case_id, row in rows.items()}

    def judge(self, submission, cases, context):
        for case in cases:
            said = submission.get(case.id, "")
            right = plain(said) == plain(case.data["label"])
            verdict = "right" if right else "wrong" if said else "unanswered"
            sides = {case.data["group"]: Tally(int(right), 1)}
            yield Judgement(verdict, right, sides, evidence={"prediction": said[:1000]})

    # The rest is optional: the audit, pages and downloads.

    def question_and_answer(self, atlas, case):
        return case.data["text"], plain(case.data["label"])

    def controls(self, context):
        yield Control("no predictions", {})
        yield Control("the labels", {c.id: c.data["label"] for c in context.atlas.cases()}, right=True)

    def audit(self, atlas):
        labels, hidden = defaultdict(set), defaultdict(list)
        for case in atlas.cases():
            labels[case.data["group"]].add(plain(case.data["label"]))
            if case.visibility != Visibility.OPEN:
                hidden[case.data["group"], case.pool].append(case.id)
        if ids := [case.id for case in atlas.cases() if len(labels[case.data["group"]]) == 1]:
            yield Finding.warning(
                "label_leak", "These share one label, which their group's total tells.", ids
            )
        if ids := [first for first, *others in hidden.values() if not others]:
            yield Finding.error("lone_case", "Each is alone in its group, whose total is its verdict.", ids)

    def guide(self, outline, limits):
        return [Paragraph("Upload CSV or JSON Lines, with an `id` and a `prediction` for each question.")]

    def show_case(self, atlas, case, evidence, view):
        texts = {"text": case.data["text"], "label": case.data["label"], **evidence}
        return [Listing(caption.capitalize(), text) for caption, text in texts.items()]

    def questions(self, atlas):
        yield self.questions_name, json_lines({"id": c.id, "text": c.data["text"]} for c in atlas.cases())

    def example(self, atlas):
        return json_lines({"id": case_id, "prediction": "?"} for case_id in atlas.ids)

    def export(self, atlas, cases):
        yield "atlas.jsonl", json_lines({"id": case.id, **case.data} for case in cases)
