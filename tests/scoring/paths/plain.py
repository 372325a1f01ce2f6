"""The rules of path scoring, written slowly and plainly, for the fast code to be held against."""

import re
from collections import Counter, deque
from functools import cache
from itertools import pairwise

from scoring.paths.answer_claims import asserts

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
MALFORMED, PHRASE = "malformed", "phrase"


def skip_space(text, at):
    while at < len(text) and text[at].isspace():
        at += 1
    return at


def number_at(text, at):
    start = at = skip_space(text, at)
    digits = at = at + (text[at : at + 1] == "-")
    while at < len(text) and text[at] in "0123456789":
        at += 1
    if not 1 <= at - digits <= 9:
        raise ValueError
    number = int(text[start:at])
    if text[at : at + 1] == ".":
        at = len(text) - len(text[at + 1 :].lstrip("0"))
    return number, skip_space(text, at)


def past(text, at, symbol):
    if text[at : at + 1] != symbol:
        raise ValueError
    return skip_space(text, at + 1)


def list_at(text, at):
    """The cells, and where the list ends. Raises ValueError if no list begins here."""
    at, cells = past(text, at, "["), []
    while text[at : at + 1] != "]":
        opening, closing = "()" if text[at : at + 1] == "(" else "[]"
        row, at = number_at(text, past(text, at, opening))
        column, at = number_at(text, past(text, at, ","))
        at = past(text, at, closing)
        cells.append((row, column))
        if text[at : at + 1] != "]":
            at = past(text, at, ",")
    return cells, at + 1


def has_phrase(text):
    return "unreachable" in " ".join(text.lower().split()).replace("not reachable", "unreachable")


def states(text, claim=r"(not\s+|un)reachable"):
    """Which English is an assertion has no second implementation. test_unfinished.py holds it to examples."""
    return asserts(text.lower(), re.compile(claim))


def without_markup(text):
    first, *fenced = text.split("```")
    for part in fenced:
        tag, newline, rest = part.lstrip("`").partition("\n")
        is_tag = all(c.isalnum() or c in "_+#-" for c in tag.rstrip(" \t\r"))
        first += " " + (rest if newline and is_tag else part)
    return "".join(" " if c in "*_`$&~{}\"'\\" else c for c in first)


def only_repeats(cells, q):
    return (
        any(all(cell in given for cell in cells) for given in (q.obstacles, q.goals))
        if cells
        else not q.obstacles
    )


def read_cells(text, q):
    text, found, at = without_markup(text), [], 0
    while at < len(text):
        try:
            cells, at = list_at(text, at)
            found.append(cells)
        except ValueError:
            if text[at] == "[" and text[at + 1 :].lstrip()[:1] in ("(", "["):
                found.append(MALFORMED)
            at += 1
    mentions = has_phrase(text)
    if [] in found and not states(text, r"\[\s*\]"):
        mentions, found = True, [each for each in found if each]
    if not found:
        return PHRASE if states(text) else MALFORMED
    others = [each for each in found if each == MALFORMED or not only_repeats(each, q)]
    if not others and mentions and found[-1]:
        return PHRASE if states(text) else MALFORMED
    last = found[-1] if len(found) - found.count(MALFORMED) + mentions < 2 else (others or found)[-1]
    return last if last == MALFORMED else [(cell, True) for cell in last]


def is_bulleted(line):
    word, space, _ = line.partition(" ")
    return space and (word in ("-", "+", ">") or (word[:-1].isdigit() and word.endswith((".", ")"))))


def read_actions(text, start):
    whole = without_markup(text)
    lines = [line.lstrip(" ") for line in whole.lower().split("\n")]
    text = " ".join(line.partition(" ")[2] if is_bulleted(line) else line for line in lines)
    text = text.replace("[", " ").replace("]", " ").replace(";", " ").rpartition(":")[2]
    if has_phrase(text):
        return PHRASE if states(whole) else MALFORMED
    route, pieces = [(start, False)], text.replace(",", " ").replace(".", " ").split()
    for piece in pieces:
        while piece:
            if not (word := next((w for w in (*MOVES, "inspect") if piece.startswith(w)), None)):
                return MALFORMED
            (row, column), (down, right) = route[-1][0], MOVES.get(word, (0, 0))
            route.append(((row + down, column + right), word == "inspect"))
            piece = piece[len(word) :]
    return route if pieces else MALFORMED


def read(text, form, q):
    """MALFORMED, PHRASE, or a list of each cell with whether it is marked."""
    if not isinstance(text, str) or "<think>" in (text := text.split("</think>")[-1]):
        return MALFORMED
    return read_cells(text, q) if form == "cells" else read_actions(text, q.start)


def free(q, cell):
    return 0 <= cell[0] < q.n and 0 <= cell[1] < q.n and cell not in q.obstacles


def search(first, following, done):
    seen, waiting = {first: 0}, deque([first])
    while waiting:
        if done(state := waiting.popleft()):
            return seen[state]
        for later in following(state):
            if later not in seen:
                seen[later] = seen[state] + 1
                waiting.append(later)
    return None


def beside(q, cell):
    return [there for down, right in MOVES.values() if free(q, there := (cell[0] + down, cell[1] + right))]


def serve(q, served, cell):
    allowed = cell in q.visit_first or served >= set(q.visit_first)
    return served | {cell} if cell in q.goals and allowed else served


@cache
def shortest(q):
    """Searches cells and served goals together, which shares nothing with the product's method."""
    return search(
        (q.start, serve(q, frozenset(), q.start)),
        lambda state: [(cell, serve(q, state[1], cell)) for cell in beside(q, state[0])],
        lambda state: len(state[1]) == len(q.goals),
    )


def defect(q, cells):
    if cells[0] != q.start:
        return "wrong_start"
    for here, there in pairwise(cells):
        if abs(here[0] - there[0]) + abs(here[1] - there[1]) != 1:
            return "jump"
        if not free(q, there):
            return "hit_obstacle" if there in q.obstacles else "out_of_bounds"
    return None


def judge(q, gold_moves, text, form):
    """The verdict, and what the question adds to the compatible counters."""
    route, best = read(text, form, q), shortest(q)
    counts = Counter(questions=1, **{"unreachable" if gold_moves is None else "reachable": 1})
    counts["compliant"] += route != MALFORMED and (form == "actions" or route != PHRASE)
    if route in (MALFORMED, PHRASE, []):
        counts["unreachable_hit"] += gold_moves is None
        declared = "correct_unreachable" if best is None else "false_unreachable"
        return "malformed" if route == MALFORMED else declared, counts
    cells = [cell for i, (cell, _) in enumerate(route) if i == 0 or cell != route[i - 1][0]]
    served = set()
    for cell, marked in route:
        served = serve(q, served, cell) if marked else served
    unserved = set(q.goals) - (served if len(q.goals) > 1 else {cells[-1]})
    if gold_moves is not None and not defect(q, cells):
        counts.update(feasible=1, success=not unserved, distance_n=bool(unserved))
        counts["optimal"] += not unserved and len(cells) - 1 <= gold_moves
        for goal in unserved:
            counts["distance_sum"] += search(cells[-1], lambda cell: beside(q, cell), goal.__eq__) or 0
    if best is None:
        return "missed_unreachable", counts
    if unserved and not defect(q, cells):
        all_marked = len(q.goals) > 1 and set(q.goals) <= {cell for cell, marked in route if marked}
        return "order_violation" if all_marked else "missed_goal", counts
    return defect(q, cells) or ("suboptimal" if len(cells) - 1 > best else "optimal"), counts
