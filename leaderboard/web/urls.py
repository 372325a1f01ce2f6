from django.urls import include, path

from leaderboard.web.views import (
    boards,
    cases,
    charts,
    compare,
    downloads,
    manage,
    my_submissions,
    people,
    settings,
    site,
    submissions,
    submit,
    versions,
)

_atlas = [
    path("", boards.board, name="board"),
    path("heatmap/", charts.heat_map, name="heat_map"),
    path("cases/", cases.cases, name="cases"),
    path("case/", cases.case, name="atlas_case"),
    path("case/download/", downloads.case, name="case_download"),
    path("plots/", charts.plots, name="plots"),
    path("submit/", submit.submit, name="submit"),
    path("mine/", my_submissions.on_one_atlas, name="mine"),
    path("example/", downloads.example, name="example"),
    path("questions/", downloads.questions, name="questions"),
    path("open-cases/", downloads.open_cases, name="open_cases"),
    path("manage/", manage.overview, name="manage"),
    path("manage/settings/", settings.settings, name="manage_settings"),
    path("manage/uploads/", manage.all_submissions, name="manage_uploads"),
    path("manage/people/", people.people, name="manage_people"),
    path("manage/log/", manage.log, name="manage_log"),
    path("versions/<int:number>/", versions.version, name="version"),
    path("versions/<int:number>/<str:name>", versions.version_file, name="version_file"),
]
_submission = [
    path("", submissions.submission, name="submission"),
    path("case/", submissions.case, name="case"),
    path("history/", cases.history, name="history"),
    path("share-output/", cases.share_output, name="share_output"),
    path("compare/", compare.compare, name="compare"),
    path("file/", downloads.submission_file, name="submission_file"),
    path("badge.svg", submissions.badge, name="badge"),
    path("withdraw/", submissions.withdraw, name="withdraw"),
    path("moderate/", submissions.moderate, name="moderate"),
]
urlpatterns = [
    path("", site.home, name="home"),
    path("accounts/", site.account, name="account"),
    path("setup/<str:key>/", site.setup, name="setup"),
    path("welcome/<str:uidb64>/<str:token>/", site.welcome, name="welcome"),
    path("add-atlas/", settings.add_atlas, name="add_atlas"),
    path("atlases/<slug:slug>/", include(_atlas)),
    path("submissions/", my_submissions.on_all_atlases, name="my_submissions"),
    path("submissions/<int:pk>/", include(_submission)),
]
