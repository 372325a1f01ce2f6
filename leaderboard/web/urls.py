from django.urls import path

from leaderboard.web import boards, downloads, entering, site, submissions

urlpatterns = [
    path("", site.home, name="home"),
    path("healthz", site.health, name="health"),
    path("setup/<str:key>/", site.setup, name="setup"),
    path("atlases/<slug:slug>/", boards.board, name="board"),
    path("atlases/<slug:slug>/heatmap/", boards.heat_map, name="heat_map"),
    path("atlases/<slug:slug>/submit/", entering.submit, name="submit"),
    path("atlases/<slug:slug>/example/", downloads.example, name="example"),
    path("atlases/<slug:slug>/questions/", downloads.questions, name="questions"),
    path("atlases/<slug:slug>/open-cases/", downloads.open_cases, name="open_cases"),
    path("submissions/", submissions.mine, name="my_submissions"),
    path("submissions/<int:pk>/", submissions.submission, name="submission"),
    path("submissions/<int:pk>/case/", submissions.case, name="case"),
    path("submissions/<int:pk>/file/", downloads.upload, name="submission_file"),
]
