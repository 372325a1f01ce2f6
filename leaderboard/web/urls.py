from django.urls import include, path

from leaderboard.web import (
    account,
    badges,
    boards,
    comparing,
    downloads,
    entering,
    heat_maps,
    moderating,
    own,
    plots,
    site,
    submissions,
)
from leaderboard.web.managing import overview, people, versions

_atlas = [
    path("", boards.board, name="board"),
    path("heatmap/", heat_maps.heat_map, name="heat_map"),
    path("plots/", plots.plots, name="plots"),
    path("submit/", entering.submit, name="submit"),
    path("mine/", own.here, name="mine"),
    path("example/", downloads.example, name="example"),
    path("questions/", downloads.questions, name="questions"),
    path("open-cases/", downloads.open_cases, name="open_cases"),
    path("manage/", overview.overview, name="manage"),
    path("manage/uploads/", overview.all_uploads, name="manage_uploads"),
    path("manage/people/", people.people, name="manage_people"),
    path("manage/log/", overview.log, name="manage_log"),
    path("versions/<int:number>/", versions.version, name="version"),
    path("versions/<int:number>/<str:name>", versions.version_file, name="version_file"),
]
_submission = [
    path("", submissions.submission, name="submission"),
    path("case/", submissions.case, name="case"),
    path("compare/", comparing.compare, name="compare"),
    path("file/", downloads.upload, name="submission_file"),
    path("badge.svg", badges.badge, name="badge"),
    path("withdraw/", moderating.withdraw, name="withdraw"),
    path("moderate/", moderating.moderate, name="moderate"),
]
urlpatterns = [
    path("", site.home, name="home"),
    path("accounts/", account.account, name="account"),
    path("setup/<str:key>/", site.setup, name="setup"),
    path("welcome/<str:uidb64>/<str:token>/", site.welcome, name="welcome"),
    path("atlases/<slug:slug>/", include(_atlas)),
    path("submissions/", own.everywhere, name="my_submissions"),
    path("submissions/<int:pk>/", include(_submission)),
]
