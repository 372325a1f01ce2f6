import time

import pytest

from scoring.answers.matches import Choices, Labels, Numbers, Options, Texts, Unread
from scoring.answers.numbers import Tolerance
from scoring.inputs.logs import Unfinished

SEVERAL, NONE, EMPTY, UNSTATED = Unread.SEVERAL, Unread.NONE_FOUND, Unread.EMPTY_MARK, Unread.UNSTATED
SENTIMENT = Labels(["negative", "not_sure", "Positive"])


def misread(match, expected, **more):
    return {text: found for text, read in expected.items() if (found := match.read(text, **more)) != read}


def test_choices():
    assert not misread(
        Choices(5),
        {
            **dict.fromkeys(["B", "b", "(B)", "B.", "**B**", "B) Paris", "b)", "[B]", "Option B"], "B"),
            "The answer is (A). No, wait. The answer is (B).": "B",
            "<think>The answer is A.</think>I would go with B.": "B",
            "The correct answer is **B. Paris**, since (C) is in Spain.": "B",
            "The correct option is B because A is too small.": "B",
            "Answer: I think that (A) fails, so it is B.": "B",
            "A lot depends on it. Answer: b": "B",
            r"So $\boxed{\text{B}}$. The answer is correct, unlike (C).": "B",
            "<answer>B</answer> Compare (D).": "B",
            '{"answer": "B"}': "B",
            "(B) fits. (C) is wrong.": "B",
            "It is (B), not (C).": "B",
            "B is correct.": "B",
            "The answer is I.": "I",
            "The answer is A, which is plain.": "A",
            "The answer is (A) or (B).": SEVERAL,
            "Answer: A, B, C, D": SEVERAL,
            "The answer is (A) Paris or (B) Rome.": SEVERAL,
            r"\boxed{A} or \boxed{B}": SEVERAL,
            "The answer is A or the answer is B.": SEVERAL,
            "A or B": SEVERAL,
            "The answer is B, though C is also possible.": SEVERAL,
            "The answer is (B). (C) could also be correct.": SEVERAL,
            "It is (C), but it might be (B).": SEVERAL,
            "Answer: B\nAlternatively, C.": SEVERAL,
            r"$\boxed{B}$, though C is possible.": SEVERAL,
            "<answer>B</answer> or maybe C": SEVERAL,
            "(C) is possible, but the answer is (B).": "B",
            "The answer is B. C is plausible, but too small.": "B",
            r"\boxed{B}, though C is tempting.": "B",
            "Either C or D is right.": SEVERAL,
            "The answer is C. Wait, no, it is B.": "B",
            "The answer is B. Actually, no one doubts (C).": "B",
            "A is wrong. So B.": "B",
            "答案\uff1aB": "B",
            "A. Paris\nB. Rome\nC. Bern": SEVERAL,
            "The answer is not (A).": NONE,
            "The answer is (Cannot be determined).": NONE,
            "A dog is what I see, and P(A) is small.": NONE,
            "AB": NONE,
            "<think>The answer is A.": Unread.STILL_THINKING,
            "": Unread.BLANK,
        },
    )


def test_a_choice_may_be_its_text_or_the_number_that_the_key_gives_it():
    options = Options(["Rome", "Paris", "A dog"], ["0", "1", "2"])
    expected = {"paris": "B", "The answer is Paris.": "B", "1": "B", "2.0": "C", "A dog": "C", "3": NONE}
    assert not misread(Choices(3), expected, options=options)


def test_numbers():
    assert not misread(
        Numbers(),
        {
            **dict.fromkeys(
                ["1234", "1,234", "$1,234.00", "1 234", "1.234e3", "1234 kg", r"1{,}234"], "1234"
            ),
            "16 - 3 = <<16-3=13>>13 eggs\n#### 13": "13",
            "#### 1. Add up\nIt comes to 7 in all.": "7",
            "#### 18\n\nQuestion: Tom has 3 apples.": "18",
            "The answer is 18 dollars for 9 eggs.": "18",
            "The answer is 9 * 2 = 18.": "18",
            "Answer: Let's see. 16-3=13, and so the answer is therefore 18. It took 2 steps.": "18",
            "Final answer: x = -4": "-4",
            "She lost -$5.": "-5",
            "It is \N{MINUS SIGN}0.50": "-0.5",
            r"\boxed{-\dfrac{3}{4}}": "-0.75",
            r"\boxed{2.5 \times 10^{3}}": "2500",
            r"\boxed{90^\circ}": "90",
            r"The area is $18 \text{ m}^{2}$.": "18",
            "1 1/2 cups": "1.5",
            "45%": "45",
            "答案是18。": "18",
            "12345678901234567890123": "12345678901234567890123",
            "The answer is 18 or 20.": SEVERAL,
            "Between 18 and 20": SEVERAL,
            **dict.fromkeys(["at least 18", "The answer is more than **18**.", "18 or more"], SEVERAL),
            "The answer is 18, but it could be $20.": SEVERAL,
            r"\boxed{18} or 20": SEVERAL,
            r"\boxed{\frac{1}{2}} or 0.5": "0.5",
            "She needs at least 18 tickets.": "18",
            "The answer is 18. Alternatively, 9 * 2 gives it.": "18",
            "The answer is 18. Or maybe 20.": SEVERAL,
            r"\boxed{20}, \boxed{18}": SEVERAL,
            "It is **18** or 20.": SEVERAL,
            "It is 20 or **18**.": SEVERAL,
            "So she sold **72** clips in 2 months.": "72",
            "**Step 3:** that makes 72.": "72",
            "The answer is 20. Sorry, I mean 18.": "18",
            "The answer is 18. Wait, let me check: 18 / 2 = 9.": "18",
            "17, 18, 19": SEVERAL,
            "It takes 18-20 days": SEVERAL,
            r"It is 2. \boxed{2\pi}": EMPTY,
            r"\boxed{\sqrt{2}}": EMPTY,
            "nan": NONE,
            "<think>41": Unread.STILL_THINKING,
            "<think>41</think>": Unread.BLANK,
            "<b>41</b><|im_end|>": "41",
        },
    )


@pytest.mark.parametrize(
    ("tolerance", "right", "wrong"), [("0.1", "0.4", "0.41"), ("10%", "0.27", "0.26"), ("", "0.3", "0.30001")]
)
def test_a_tolerance_includes_its_bound_exactly(tolerance, right, wrong):
    match = Numbers(Tolerance.read(tolerance))
    assert (match.is_right(right, ["0.3"]), match.is_right(wrong, ["0.3"])) == (True, False)


def test_labels():
    assert not misread(
        SENTIMENT,
        {
            **dict.fromkeys(["POSITIVE", "positive.", '"positive"', "Sentiment: positive"], "Positive"),
            "It seems negative at first, but on the whole it is **positive**.": "Positive",
            "The answer is negative, though the end is positive.": "negative",
            "Label: not_sure": "not_sure",
            "It is negative, not positive.": "negative",
            "Positive. It has no negative words.": "Positive",
            "Positive. Hmm, on the whole it is negative.": "negative",
            "Positive, negative": SEVERAL,
            "very positive": "very positive",
            "non-negative": "non-negative",
            "This is not positive at all.": NONE,
            "positive or negative": SEVERAL,
            "positive/negative": SEVERAL,
            "Positive, though it could be negative.": SEVERAL,
        },
    )
    assert not misread(Labels(["no", "yes"]), {"Yes, there is no doubt.": "yes", "I have no idea.": NONE})
    digits = {"1.0": "1", "1.000e+00": "1", "10": "10", "The class is 1.": "1", "It is 0.1 or so": NONE}
    assert not misread(Labels(["0", "1", "10"]), digits)
    assert not misread(Labels(["<=50K", ">50K"]), {">50k": ">50K", "<=50K.": "<=50K"})
    assert not misread(Labels(["false", "true"]), {"Yes": "true", "No, it cannot be.": "false"})


@pytest.mark.parametrize(
    ("said", "answer", "right"),
    [
        ("  new   YORK. ", "New York", True),
        ("Let me think.\nThe answer is **New York**. It is large.", "New York", True),
        ("I recall the arch.\nSt. Louis", "St. Louis", True),
        ("Answer: St. Louis", "St. Louis", True),
        (r"So $\boxed{\left( 3, \dfrac{\pi}{2} \right)}$.", r"(3,\frac{\pi}{2})", True),
        ("Final Answer: The final answer is $x+1$. I hope it is correct.", "x + 1", True),
        ("7.0", "7", True),
        ("1 2", "12", False),
        ("1,2", "1.2", False),
        ("100, 200", "100,200", True),
        ("10080", r"10,\!080", True),
        ("-0.75", r"-\frac{3}{4}", True),
        (r"\boxed{x^{2}+2\sqrt3}", r"x^2 + 2\sqrt{3}", True),
        (r"\sqrt{2}3", r"\sqrt{23}", False),
        ("x = 90", r"90^\circ", True),
        (r"\boxed{7 \text{ ways}}", "7", True),
        (r"\boxed{7 \text{ or 8}}", "7", False),
        (r"2\alpha", "2", False),
        ("New York or Boston", "New York", False),
        (r"\boxed{Boston} or \boxed{New York}", "New York", False),
        (r"\boxed{x+1}, but only for real x.", "x+1", True),
        ("York", "New York", False),
    ],
)
def test_texts(said, answer, right):
    assert Texts().is_right(Texts().read(said), [answer]) is right


def test_a_text_that_offers_another_is_a_hedge():
    assert Texts().read("The answer is Paris. Or maybe Rome.") is SEVERAL


@pytest.mark.parametrize(
    ("match", "reply", "read"),
    [
        (Choices(), "B", "B"),
        (Choices(), "The answer is (B). To see why, take (C", "B"),
        (Choices(), "Take (B) first", UNSTATED),
        (Choices(), "B\nWait, perhaps", UNSTATED),
        (Numbers(), "The answer is 18. To check, 9 * 2", "18"),
        (Numbers(), "The answer is 18", UNSTATED),
        (Numbers(), "So far there are 18 eggs, and", UNSTATED),
        (Texts(), "Answer: New York\nBecause", "New York"),
        (Texts(), "Answer: New York", UNSTATED),
        (SENTIMENT, "It sounds positive, but", UNSTATED),
    ],
)
def test_a_reply_that_was_cut_off_counts_only_if_it_had_stated_its_answer(match, reply, read):
    assert match.read(Unfinished(reply)) == read


@pytest.mark.parametrize("match", [Choices(), Numbers(), Texts(), SENTIMENT], ids=type)
def test_reading_takes_linear_time(match):
    began = time.process_time()
    for piece in ("1,", "1 ", "9", " ", "(A) ", "answer: ", "#### ", "\\boxed{", "*", "1=", "\n", "or "):
        match.read(f"Answer: {piece * (30_000 // len(piece))}x")
    assert time.process_time() - began < 3
