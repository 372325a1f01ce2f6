"""Speech recognition, ranked by the word accuracy on the worst accent. Each accent is a side."""

import re
from collections import Counter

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
    Term,
    Visibility,
    has_columns,
    json_lines,
    read_table,
)

COLUMNS = ("audio", "transcript", "accent")


def words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)*", text.casefold().replace("\u2019", "'"))


def word_errors(spoken: list[str], heard: list[str]) -> int:
    """The fewest words that must be replaced, added or removed, up to the number that were spoken."""
    if len(heard) >= 2 * len(spoken):
        return len(spoken)
    costs = list(range(len(heard) + 1))
    for done, word in enumerate(spoken, 1):
        above, costs = costs, [done]
        for at, other in enumerate(heard):
            costs.append(min(above[at] + (word != other), above[at + 1] + 1, costs[at] + 1))
    return min(costs[-1], len(spoken))


class Transcripts(Kind[dict[str, str]]):
    name = "transcripts"
    title = "Transcripts of speech"
    looks_like = "a table with id, audio, transcript and accent"
    questions_name = "clips.jsonl"
    example_name = "transcripts.jsonl"
    board_figures = ("word_error_rate",)
    glossary = (Term("word_error_rate", "word error rate", "Over all accents, and at most 1 on any clip."),)

    def recognises(self, tree):
        return has_columns(tree, COLUMNS)

    def read_atlas(self, tree, limits):
        cases = []
        for case_id, row in read_table(tree, COLUMNS, limits).items():
            visibility, accent = row.pop("visibility"), row["accent"]
            if not (spoken := len(words(row["transcript"]))):
                raise InputError(f"{tree.name}: the transcript of {case_id!r} has no words.")
            cases.append(Case(case_id, row, {accent: spoken}, {"accent": accent}, visibility=visibility))
        return Reading(cases)

    def read_submission(self, source, context):
        rows = read_table(source.tree(), ["transcript"], context.limits, ids=context.atlas.ids)
        return {case_id: row["transcript"] for case_id, row in rows.items()}

    def judge(self, submission, cases, context):
        for case in cases:
            spoken, heard = words(case.data["transcript"]), submission.get(case.id, "")
            errors = word_errors(spoken, words(heard))
            verdict = "exact" if not errors else "misheard" if heard else "unanswered"
            sides = {case.data["accent"]: Tally(len(spoken) - errors, len(spoken))}
            yield Judgement(verdict, not errors, sides, evidence={"heard": heard[:1000]})

    # The rest is optional: other figures, the audit, pages and downloads.

    def metrics(self, totals):
        right, spoken = map(sum, zip(*totals.sides.values(), strict=True))
        return {"word_error_rate": 1 - right / spoken}

    def question_and_answer(self, atlas, case):
        return case.data["audio"], words(case.data["transcript"])

    def controls(self, context):
        yield Control("silence", {})
        yield Control("the transcripts", {c.id: c.data["transcript"] for c in context.atlas.cases()}, True)

    def audit(self, atlas):
        hidden = {c.id: (c.data["accent"], c.pool) for c in atlas.cases() if c.visibility != Visibility.OPEN}
        sizes = Counter(hidden.values())
        if ids := [case_id for case_id, place in hidden.items() if sizes[place] == 1]:
            yield Finding.error("lone_case", "Each is alone in its accent, whose total is its result.", ids)

    def guide(self, outline, limits):
        return [Paragraph("Upload CSV or JSON Lines, with an `id` and a `transcript` for each clip.")]

    def show_case(self, atlas, case, evidence, view):
        texts = {"audio": case.data["audio"], "spoken": case.data["transcript"], **evidence}
        return [Listing(caption.capitalize(), text) for caption, text in texts.items()]

    def questions(self, atlas):
        yield self.questions_name, json_lines({"id": c.id, "audio": c.data["audio"]} for c in atlas.cases())

    def example(self, atlas):
        return json_lines({"id": case_id, "transcript": "hello"} for case_id in atlas.ids)

    def export(self, atlas, cases):
        yield "atlas.jsonl", json_lines({"id": case.id, **case.data} for case in cases)
