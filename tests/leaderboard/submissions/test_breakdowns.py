from leaderboard.submissions.breakdowns import Breakdown, GroupList
from leaderboard.submissions.models import Run
from scoring.core.cases import Pool
from scoring.core.display import natural
from scoring.core.totals import break_down, pair_up


def recomputed(run):
    with run.version.open_pack() as pack, run.open_results() as results:
        return break_down(pair_up(pack.metadata, results.verdicts_only))


def test_a_stored_breakdown_equals_one_made_from_the_results(atlas, upload, settle):
    for missed in (0, 1, 2):
        run = settle(upload(atlas), missed=missed, false_alarms=1)
        facets = recomputed(run)
        assert facets
        for facet, groups in facets.items():
            assert list(run.breakdown(Pool.PUBLIC, facet).items()) == list(groups.items())
            assert run.groups(Pool.PUBLIC, facet) == sorted(groups, key=natural)
            last = list(groups)[-1]
            assert run.breakdown(Pool.PUBLIC, facet, ["no such group", last]) == {last: groups[last]}
        assert run.breakdown(Pool.PUBLIC, "no such facet") == {}
        assert run.groups(Pool.PRIVATE, facet) == []
    assert GroupList.objects.count() <= len(facets)


def test_any_number_of_runs_are_read_in_one_query(atlas, upload, settle, django_assert_num_queries):
    facet = atlas.version.outline.facets[0]
    expected = [recomputed(settle(upload(atlas), missed=missed))[facet] for missed in (0, 1, 2)]
    Run.objects.first().groups(Pool.PUBLIC, facet)  # A process reads the names of the groups once.
    runs = list(Run.objects.order_by("pk"))
    with django_assert_num_queries(1):
        Run.load_breakdowns(runs, Pool.PUBLIC, facet)
        assert [run.breakdown(Pool.PUBLIC, facet) for run in runs] == expected
    with django_assert_num_queries(1):
        found = Breakdown.objects.of(Run.objects.values_list("pk", flat=True), Pool.PUBLIC, facet)
        assert [found[run.pk].read() for run in runs] == expected
