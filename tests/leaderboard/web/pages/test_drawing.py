"""Each page that a static site holds is built and drawn with no request."""

from bs4 import BeautifulSoup
from django.contrib.auth.models import AnonymousUser

from leaderboard.submissions.permissions import AtlasPermissions
from leaderboard.web.pages.board import BoardPage
from leaderboard.web.pages.cases import CasePage, CasesPage
from leaderboard.web.pages.comparison import ComparisonPage
from leaderboard.web.pages.heat_map import HeatMapPage
from leaderboard.web.pages.history import HistoryPage
from leaderboard.web.pages.plots import PlotsPage
from leaderboard.web.pages.query import Query
from leaderboard.web.pages.result import ResultPage


def test_each_page_is_drawn_from_data_and_has_nothing_that_needs_a_server(make_atlas, upload, settle):
    atlas = make_atlas(visibility="open")
    first = settle(upload(atlas, version="1"), missed=2).submission_id
    second = settle(upload(atlas, version="2"), missed=1).submission_id
    visitor, run = AtlasPermissions.of_submission(AnonymousUser(), second)
    board = Query().board(visitor)
    wrong = CasesPage(visitor, board, Query(filter="all-wrong"))
    [(case, _)] = wrong.matrix.rows
    for page, selector, texts in (
        (BoardPage(visitor, board, Query()), "#board .score data", ["0.7500"]),
        (BoardPage(visitor, board, Query(), [("late", "No build.")]), "#unscored dd", ["No build."]),
        (HeatMapPage(visitor, board, Query()), "#heat .cell a", ["4/4", "2/3", "1/1"]),
        (wrong, "#cases .cell", ["missed"]),
        (PlotsPage(visitor, board, Query()), "#sides li .number", ["0.7500, 1.0000"]),
        (CasePage(visitor, Query(id=case.id)), "#verdicts .chip", ["missed"]),
        (ResultPage(visitor, run, Query()), "#score, #cases summary code", ["0.7500", case.id]),
        (HistoryPage(visitor, run, Query()), "#history .text > :first-child", ["1 fixed", "none"]),
        (ComparisonPage(visitor, run, Query(to=str(first))), "#scores .up", ["+0.2500", "+0.2500"]),
    ):
        drawn = BeautifulSoup(page.draw(), "html.parser")
        assert [each.text for each in drawn.select(selector)] == texts
        assert not drawn.select("form:not([data-index]), [hx-get], [href*=accounts], [href*='/submit/']")
