"""The API and `atlas add` set whatever the form can, and the API handles drafts."""

from datetime import UTC, datetime

import pytest

from leaderboard.atlases.models import Atlas
from leaderboard.services import reveal
from leaderboard.services.atlases import SETTINGS
from leaderboard.web.atlas_form import AtlasForm
from tests.in_process import minrank
from tests.support import SUITE, folder, write, zipped

RECIPE, ONLY = 'files = "{label}/**/*.txt"', "# paths\nvalid\ninvalid"
# No value is the default.
EVERYTHING = {
    "title": "Ours",
    "description": "*Read* this.",
    "kind_name": "verifiers",
    "visibility": "open",
    "archived": True,
    "ranked_by": "latest",
    "intervals": False,
    "program_seconds": 2.5,
    "program_memory_mb": 64,
    "opens_at": datetime(2031, 3, 1, 12, tzinfo=UTC),
    "closes_at": datetime(2031, 3, 2, 17, 30, tzinfo=UTC),
    "time_zone": "UTC-3",
    "daily_quota": 2,
    "total_quota": 9,
    "team_size": 3,
    "invitation_only": True,
    "results_hidden": True,
    "root": "tests",
    "only": ONLY,
    "recipe": RECIPE,
    "rules": {"crash_is_wrong": "true"},
    "private_share": 0.25,
    "private_seed": "pepper",
    "private_cases": "valid/plain/1",
}
FIELDS = {name: value for name, value in EVERYTHING.items() if name not in ("kind_name", "rules")} | {
    "slug": "suite",
    "kind": "verifiers",
    "rule": "crash_is_wrong=true",
    "opens_at": "2031-03-01T09:00",
    "closes_at": "2031-03-02T18:30+01:00",
    "organisers": "organiser, owner",
}
NESTED = {f"tests/{name}": text for name, text in SUITE.items()}
CONTRADICTORY = SUITE | {"invalid/quiet/2.txt": SUITE["valid/plain/1.txt"]}


def assert_everything_is_set():
    atlas = Atlas.objects.get()
    assert {name: getattr(atlas, name) for name in SETTINGS} == EVERYTHING
    assert (atlas.version.rules, atlas.organisers.count()) == (EVERYTHING["rules"], 2)


@pytest.fixture
def manager(api, atlas, owner):
    atlas.organisers.add(owner)
    return api(owner)


def test_the_form_has_no_other_setting():
    assert set(AtlasForm.base_fields) - {"file", "draft", "seen", "slug", "organiser_names"} < set(EVERYTHING)


def test_the_api_sets_everything(api, organiser, owner, worker):
    assert api(organiser).send("atlases", zipped(NESTED), "suite.zip", **FIELDS).json()["warnings"] == []
    worker.work()
    assert_everything_is_set()
    assert api(owner).get("atlases/suite/settings").json()["closes_at"] == "2031-03-02T17:30:00Z"


def test_the_command_sets_everything(organiser, owner, tmp_path, monkeypatch):
    monkeypatch.setattr("leaderboard.cli.site.open_site", lambda data: None)  # The test's site is open.
    given = FIELDS | {
        "only": write(tmp_path / "only", "valid\ninvalid"),
        "recipe": write(tmp_path / "recipe.toml", RECIPE),
        "private_cases": write(tmp_path / "private", "\ufeffvalid/plain/1\r\n\r\n"),
    }
    given["seed"] = given.pop("private_seed")
    flags = [
        {True: "--{0}", False: "--no-{0}"}.get(value, "--{0}={1}").format(name.replace("_", "-"), value)
        for name, value in given.items()
    ]
    command = ["atlas", "add", str(folder(tmp_path / "files", NESTED))]
    for more in (flags, ["--slug=suite", "--draft"]):
        minrank(*command, *more)
        assert_everything_is_set()
    minrank(*command, "--slug=suite", "--draft", "--rule=", "--program-seconds=")
    assert Atlas.objects.values_list("rules", "program_seconds").get() == ({}, None)


def test_an_unknown_field_is_refused_since_it_may_have_been_meant_to_hide_something(manager):
    reply = manager.send("atlases/suite/versions?draft=true", zipped(SUITE), "suite.zip", private_shar=0.5)
    assert (reply.status_code, reply.json()["detail"].split("'")[1::2]) == (400, ["draft", "private_shar"])
    assert "'titel'" in manager.post("atlases/suite/settings", {"titel": "A"}).json()["detail"]
    assert Atlas.objects.get().versions.count() == 1


def test_a_new_file_does_not_replace_a_final_board_by_itself(manager, worker):
    manager.post("atlases/suite/settings", {"archived": True})
    manager.send("atlases/suite/versions", zipped(SUITE | {"valid/plain/5.txt": "good"}), "suite.zip")
    worker.work()
    held = manager.get("atlases/suite/versions/2").json()
    assert (held["live"], held["message"]) == (False, "It is held as a draft: the atlas is archived.")
    assert manager.post("atlases/suite/versions/2/publish").json()["live"]


@pytest.mark.parametrize(
    "fields",
    [
        {"rule": "crash_is_wrong"},
        {"rule": "no_such=true"},
        {"ranked_by": "worst"},
        {"program_seconds": "nan"},
        {"daily_quota": "0"},
        {"daily_quota": str(10**30)},
        {"closes_at": "tomorrow"},
        {"closes_at": "0001-01-01T00:00+05:00"},
        {"opens_at": "2031-03-02", "closes_at": "2031-03-01"},
        {"time_zone": "Mars"},
        {"kind": "paths"},
        {"slug": "a b"},
        {"description": "\0"},
        {"organisers": "nobody"},
        {"organisers": ""},
    ],
    ids=str,
)
def test_a_bad_setting_changes_nothing(manager, fields):
    before = manager.get("atlases/suite/settings").json()
    assert manager.post("atlases/suite/settings", fields | {"title": "New"}).status_code == 400
    assert manager.get("atlases/suite/settings").json() == before


def test_settings_change_with_no_file_and_an_empty_value_clears(manager, worker):
    given = {"daily_quota": 3, "closes_at": "2041-01-01", "rule": "crash_is_wrong=true"}
    assert manager.post("atlases/suite/settings", given).json()["versions"] == [2]
    worker.work()
    assert Atlas.objects.get().version.rules == {"crash_is_wrong": "true"}
    now = manager.post("atlases/suite/settings", dict.fromkeys(given, "")).json()
    assert (now["daily_quota"], now["closes_at"], now["rules"]) == (None, None, {})


def test_a_draft_is_previewed_published_or_discarded(manager, api, atlas, score, worker, rival):
    score(atlas)
    for _ in range(2):
        files = zipped(SUITE | {"valid/plain/5.txt": "bad 5"})
        manager.send("atlases/suite/versions", files, "suite.zip", draft=True)
    assert manager.get("atlases/suite/versions/2/preview").json()["code"] == "not_a_draft"
    worker.work()
    preview = manager.get("atlases/suite/versions/2/preview").json()
    [move] = preview["moves"]
    assert (preview["cases"], preview["unscored"]) == ({"added": ["valid/plain/5"]}, 0)
    assert (move["before"]["score"], move["after"]["score"]) == (1, 0.8)
    other = api(rival)
    refused = [other.get("atlases/suite/versions/2/preview"), other.post("atlases/suite/versions/2/publish")]
    refused += [other.delete("atlases/suite/versions/2"), other.get("atlases/suite/settings")]
    assert {each.json()["code"] for each in refused} == {"not_an_organiser"}
    assert manager.delete("atlases/suite/versions/3").status_code == 200
    assert manager.post("atlases/suite/versions/3/publish").status_code == 404
    assert [manager.post("atlases/suite/versions/2/publish").json()["live"] for _ in range(2)] == [True] * 2
    assert "has been live" in manager.delete("atlases/suite/versions/2").json()["detail"]


def test_the_api_never_brings_a_reveal_forward(manager, atlas, owner):
    manager.send("atlases/suite/versions", zipped(SUITE), "suite.zip")
    reveal.ask_for_reveal(atlas, owner)
    for reply in (
        manager.delete("atlases/suite/versions/2"),
        manager.post("atlases/suite/settings", {"archived": True}),
    ):
        assert "bring the reveal forward" in reply.json()["detail"]
    reveal.reveal_due_atlases()
    assert Atlas.objects.get().state() == "closed"


def test_the_command_holds_an_atlas_whose_audit_has_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("leaderboard.cli.site.open_site", lambda data: None)
    command = ["atlas", "add", folder(tmp_path / "files", CONTRADICTORY), "--slug=suite"]
    said = minrank(*command, status=1).stdout
    assert "Audit error, contradiction" in said
    assert "held as a draft: its audit found an error" in said
    assert "--despite-audit" in said
    assert not Atlas.objects.get().live_version
    assert "It is live" in minrank(*command, "--despite-audit").stdout
    assert "It is live" in minrank(*command).stdout  # That error has been agreed to.
    write(tmp_path / "files/invalid/quiet/3.txt", SUITE["valid/plain/2.txt"])
    minrank(*command, status=1)
    assert Atlas.objects.get().version.number == 3


def test_the_api_holds_an_atlas_whose_audit_has_an_error(api, organiser, worker):
    caller, first = api(organiser), "atlases/held/versions/1"
    caller.send("atlases", zipped(CONTRADICTORY), "suite.zip", slug="held")
    caller.send("atlases", zipped(CONTRADICTORY), "suite.zip", slug="asked", despite_audit=True)
    worker.work()
    assert caller.get("atlases/asked/versions/1").json()["live"]
    held = caller.get(first).json()
    assert (held["live"], held["draft"], held["findings"][0]["code"]) == (False, True, "contradiction")
    assert "its audit found an error" in held["message"]
    assert caller.post(f"{first}/publish").json()["code"] == "audit_error"
    published = caller.post(f"{first}/publish", {"despite_audit": True}).json()
    assert (published["live"], published["message"]) == (True, "")


def test_the_api_makes_private_cases_public_only_when_it_is_asked_to(api, make_atlas, superuser, worker):
    make_atlas(private_cases="valid/plain/1\ninvalid/loud/1")
    caller, publish = api(superuser), "atlases/suite/versions/2/publish"
    caller.post("atlases/suite/settings", {"private_cases": ""})
    worker.work()
    assert caller.post(publish).json()["code"] == "exposes_cases"
    assert caller.post(publish, {"expose_private_cases": True}).json()["live"]
