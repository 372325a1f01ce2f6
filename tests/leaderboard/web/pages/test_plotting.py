import pytest

from leaderboard.web.pages.plotting import Axis, frontier_of


@pytest.mark.parametrize("values", [[150], [100, 100], [0], [0, 3], [1e-9, 0.4], [3, 9e11], [20, 50_000]])
def test_an_axis_of_amounts_holds_its_values_with_a_few_ticks(values):
    axis = Axis.of_amounts("tokens", values)
    assert all(0 <= axis.share(value) <= 1 for value in values)
    assert 2 <= len(axis.ticks) == len(set(map(axis.label, axis.ticks))) <= 8
    assert axis.ticks == sorted(axis.ticks)


def test_the_frontier_has_what_nothing_beats_for_as_little():
    assert frontier_of([(1, 0.2), (1, 0.3), (2, 0.3), (3, 0.9), (4, 0.8)]) == {(1, 0.3), (3, 0.9)}
