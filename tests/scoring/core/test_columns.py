import json

from hypothesis import given
from hypothesis import strategies as st

from scoring.core.cases import Case, Cases, Judgement, Judgements, Tally, Visibility
from scoring.core.columns import Categorical, decoded, encoded, records


@given(st.lists(st.tuples(st.sampled_from("aAbc"), st.booleans())))
def test_a_column_behaves_as_the_list_of_its_values(pairs):
    letters, kept = [letter for letter, _ in pairs], [at for at, (_, keep) in enumerate(pairs) if keep]
    column = Categorical.of(letters)
    assert (list(column), column[1::2], len(column.distinct)) == (letters, letters[1::2], len(set(letters)))
    assert list(column.pair(Categorical.each([keep for _, keep in pairs]))) == pairs
    assert column.where(str.isupper) == [at for at, letter in enumerate(letters) if letter == "A"]
    some, expected = column.take(kept[::-1]).map(str.lower), [letters[at].lower() for at in kept[::-1]]
    assert some.merged(str) == Categorical.of(expected)
    assert some.merged(str).counted() == [(each, expected.count(each)) for each in dict.fromkeys(expected)]


@given(st.lists(st.text('a%s{"é'), min_size=1, unique=True), st.lists(st.text()))
def test_records_have_the_json_of_the_dicts_that_they_stand_for(names, texts):
    rows = [{name: {"z": text, "a": [name]} for name in names} for text in texts]
    column = records({name: Categorical.each([row[name] for row in rows]) for name in names})
    assert list(column) == rows
    for each in (column, decoded(encoded(Categorical.each(rows)))):
        assert list(encoded(each, sort_keys=True)) == [json.dumps(row, sort_keys=True) for row in rows]


def test_changing_a_decoded_value_changes_no_other():
    column = decoded(Categorical.repeat('{"a": 1}', 2))
    column[0].clear()
    assert list(column) == [{"a": 1}, {"a": 1}]


def test_cases_and_judgements_come_back_whole_from_their_columns():
    cases = [
        Case("a", {"n": 1}, {"s": 1}, {"f": "g"}, "Title", {"Why": "So"}, Visibility.OPEN, ("t",)),
        Case("b", {"n": 2}, {"s": 1}, {"f": "g"}),
        Case("c", {"n": 3}, {"s": 2}, {"f": "g"}, "Title"),
    ]
    judgements = [
        Judgement("ok", True, {"s": Tally(1, 1)}, ("slow",), {"n": 2}, "First.", {"said": 1}),
        Judgement("ok", True, {"s": Tally(1, 1)}, ("slow",), {"n": 2}, "Second.", {"said": 2}),
        Judgement("ok", True, {"s": Tally(1, 1)}, ("slow",), {"n": 3}),
    ]
    for rows, columns in ((cases, Cases.of(iter(cases))), (judgements, Judgements.of(iter(judgements)))):
        assert (list(columns), columns[-1], list(columns.take([2, 0]))) == (rows, rows[2], [rows[2], rows[0]])
    assert Judgements.of(judgements).outcomes.distinct == [each.verdict_only() for each in judgements[1:]]
