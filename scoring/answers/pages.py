"""What pages say about answer keys and their results."""

from collections.abc import Iterator, Mapping
from string import ascii_uppercase
from typing import Any

from scoring.answers import names
from scoring.answers.atlas import FILES, KEY, SIDES
from scoring.answers.columns import ANSWER, ID, QUESTION, cell_text
from scoring.answers.inference import MATCH, OPTIONS, TOLERANCE
from scoring.answers.judging import CUT_OFF, ESTIMATED, READ, REPLY
from scoring.answers.key import ACCURACY, CLASS, R_SQUARED
from scoring.answers.matches import CHOICE, HEDGED, LABEL, NUMBER, TEXT, UNANSWERED, UNREADABLE, VALUE
from scoring.atlas.outline import Outline
from scoring.core.blocks import Block, Listing, Paragraph
from scoring.core.cases import Case
from scoring.core.display import abridged, counted
from scoring.core.samples import INCONSISTENT, SampleFigures
from scoring.core.totals import SQUARED_ERROR, Totals
from scoring.inputs import listed
from scoring.kind import Term
from scoring.reply_kind import SAMPLE_TERMS

READING_RULES = (
    Term(
        MATCH,
        "Match",
        "A prediction is right if it is the same label, choice, number or text. Value is a regression.",
    ),
    Term(
        SIDES,
        "Sides",
        "Ranks by the worst class, or by the worst group of a column. With none, it ranks by all the cases.",
    ),
    Term(TOLERANCE, "Tolerance", "How far a number may be from the answer, such as 0.5 or 1%."),
    Term(
        QUESTION,
        "Columns to hand out",
        "Those that entrants get beside the usual ones, with commas between them.",
    ),
    Term(
        FILES,
        "Files to hand out",
        "Files or folders beside the key that entrants get, such as train.csv, test.csv.",
    ),
    Term(ANSWER, "Answer column", "Only if it is not found by its name."),
    Term(ID, "Id column", "The same for the ids. With none, rows go by position."),
    Term(
        OPTIONS,
        "Answers name their options by",
        "Only if that is in doubt: a letter, a number from 0 or 1, or the text.",
    ),
    Term(KEY, "Key file", "Only if several files could be the key."),
)
GLOSSARY = (
    Term(ACCURACY, "accuracy", "the share of the cases that are right"),
    Term(R_SQUARED, "R²", "the share of the answers' variance that is explained, and 0 at least"),
    Term(UNANSWERED, "unanswered", "The answer is missing or blank."),
    Term(UNREADABLE, "unreadable", "No answer was found in the text."),
    Term(HEDGED, "hedged", "The text offers more than one answer."),
    Term(CUT_OFF, "cut off", "The model was stopped early. Only an answer that it had stated counts."),
    Term(INCONSISTENT, "inconsistent", "Some samples of this case are right, and some wrong."),
    Term(ESTIMATED, "estimated", "A number was given. In a regression, it is neither right nor wrong."),
    Term("balanced_accuracy", "balanced accuracy", "The mean of the classes' recalls."),
    Term("macro_f1", "macro F1", "The mean of the classes' F1."),
    Term("rmse", "RMSE", "The root of the mean squared error."),
    Term("mae", "MAE", "The mean absolute error."),
    *SAMPLE_TERMS,
)
_WANTED = {
    LABEL: "a label, whatever its letter case. Probabilities are refused",
    CHOICE: "the letter of an option, such as `B`",
    NUMBER: "a number. Thousands separators, a currency sign and a unit do not matter",
    TEXT: "a short text, whatever its letter case, spacing or final full stop",
    VALUE: "a number. The score is R², and RMSE breaks ties",
}
_MOST_LABELS_LISTED = 50


def guide(outline: Outline, rules: Mapping[str, str], samples: int) -> list[Block]:
    match = rules[MATCH].lower()
    wanted = f"An answer is {_WANTED[match]}."
    if rules.get(TOLERANCE):
        wanted += f" It is right within {rules[TOLERANCE]} of the key's."
    if outline.rules[SIDES] == CLASS and match == LABEL:
        wanted += f" The labels are: {listed(outline.side_names, _MOST_LABELS_LISTED)}."
    missing = "counts as the worst prediction within the answers' range" if match == VALUE else "is wrong"
    several = f" Each case needs {samples} samples. If rows repeat an id, say that repeats are samples."
    return [
        Paragraph(
            "Download the questions, and upload an answer for each id, as `sample_submission.csv` has them. "
            "The file may be CSV, Excel, JSON, JSON Lines or Parquet, an Inspect or lm-evaluation-harness "
            "log, or a batch's output, and may be gzipped or zipped." + several * (samples > 1)
        ),
        Paragraph(f"{wanted} A missing or blank answer {missing}."),
        Paragraph(
            "A model's text may be uploaded as it came. Reasoning, such as `<think>…</think>`, is dropped. "
            "The last answer that is marked by a tag, a box, `####` or “the answer is” counts, or else the "
            "last in the text. To offer two answers is to give none."
        ),
    ]


def remarks(totals: Totals) -> list[str]:
    lines = sampled.sentences() if (sampled := SampleFigures.of(totals)) else []
    if SQUARED_ERROR in totals.counters and totals.wrong:
        lines.append(
            f"There is no number for {counted(totals.wrong, 'case')}. Each counts as the worst prediction "
            "within the answers' range."
        )
    return lines


def show_case(case: Case, answer_column: str, evidence: Mapping[str, Any]) -> Iterator[Block]:
    for name, value in case.data.items():
        if name in names.OPTIONS and isinstance(value, list) and name != answer_column:
            value = "\n".join(
                f"{letter}. {text}" for letter, text in zip(ascii_uppercase, value, strict=False)
            )
        if name != answer_column:
            yield Listing(name.replace("_", " ").capitalize(), abridged(cell_text(value)))
    answer = case.data[answer_column]
    yield Listing(
        "Right answer",
        "\n".join(answer) if isinstance(answer, list) else cell_text(answer),
        "any of these" * isinstance(answer, list),
    )
    if REPLY in evidence:
        yield Listing(
            "Reply", evidence[REPLY], f"sample {evidence['sample']}" if "sample" in evidence else ""
        )
    if evidence.get(READ) is not None:
        yield Listing("Prediction, as it was read", cell_text(evidence[READ]))
