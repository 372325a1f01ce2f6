import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from leaderboard.atlases.models import AtlasVersion
from leaderboard.backups.inventory import take_inventory
from leaderboard.challenges.models import Challenge
from leaderboard.services import versions
from scoring.core.errors import InputError
from tests.leaderboard.challenges.conftest import TAB
from tests.leaderboard.challenges.test_sending import FOLDERS
from tests.support import SUITE, soup, unzipped, write, zipped


def added(version):
    with version.open_pack() as pack:
        return {case.id: case.notes["Found by"] for case in pack.cases() if "Found by" in case.notes}


@pytest.mark.slow
def test_accepted_cases_make_one_draft_that_changes_the_board(
    challenged, score, send, review, worker, as_user, organiser, client, stored, transactional_db
):
    atlas = challenged()
    score(atlas)
    send("good, but forged"), send("fine"), send("nonsense")
    review(1, "invalid"), worker.work()
    assert "Give a reason" in review(2, "valid").text
    review(2, "valid", "The rules allow it.")
    assert "Give a reason" in review(3, "reject").text
    review(3, "reject", "It is unclear."), worker.work()
    _, draft = atlas.versions.order_by("number")
    assert (draft.number, draft.draft) == (3, True)
    assert added(draft) == {"invalid/challenges/1": "rival", "valid/challenges/2": "rival"}
    assert len(stored()) == take_inventory().used
    preview = soup(as_user(organiser).get(draft.get_absolute_url()))
    assert ("2 added" in preview.text, "0.8000" in preview.select_one("#moves").text) == (True, True)
    assert not preview.select("#lacks-challenges")
    assert "not in version 1" in client.get(TAB).text

    versions.publish(draft)
    assert soup(client.get("/atlases/suite/")).select_one("#board .score data").text == "0.8000"
    listed = " ".join(soup(client.get(TAB)).select_one("#accepted").text.split())
    assert "by rival invalid invalid/challenges/1 It says so. It fooled 1 of 1 entry: mine." in listed
    assert "Found by" in client.get("/atlases/suite/case/?id=valid/challenges/2").text
    files = unzipped(as_user(organiser).get(f"{TAB}accepted/").getvalue())
    assert b"The rules allow it." in files.pop("challenges.txt")
    assert files == {"invalid/challenges/1.txt": b"good, but forged", "valid/challenges/2.txt": b"fine"}

    review(1, "reject", "On second thoughts."), review(2, "invalid", "It is not."), worker.work()
    assert added(atlas.versions.get(number=5)) == {"invalid/challenges/2": "rival"}


def test_a_stale_review_and_a_second_copy_are_refused(challenged, send, review, owner, as_user, rival):
    challenged()
    send("x"), send("x", user=owner), review(1, "invalid")
    assert "has been accepted meanwhile" in review(1, "reject", "No.", seen="waiting invalid").text
    assert "accepted already, as challenge 1" in review(2, "invalid").text
    assert as_user(rival).post(f"{TAB}1/", {"do": "reject", "reason": "Mine."}).status_code == 403
    assert [each.status for each in Challenge.objects.order_by("pk")] == ["accepted", "waiting"]


def test_a_later_upload_that_lacks_accepted_cases_is_warned_of_and_can_get_them(
    challenged, send, review, worker, add_version, as_user, organiser
):
    atlas, client = challenged(), as_user(organiser)
    send("merged"), send("not merged"), review(1, "invalid"), review(2, "invalid"), worker.work()
    later = add_version(atlas, SUITE | {"invalid/upstream.txt": "merged"}, draft=True)
    assert (
        "lacks 1 accepted case"
        in soup(client.get(later.get_absolute_url())).select_one("#lacks-challenges").text
    )
    assert "Version 4 lacks 1 accepted case" in client.get(TAB).text
    assert "it lacks 1 accepted case" in client.post(later.get_absolute_url(), {"do": "publish"}).text
    client.post(f"{TAB}manage/", {"do": "draft", "version": 4}), worker.work()
    newest = atlas.versions.get(number=5)
    assert (added(newest), newest.outline.cases) == ({"invalid/challenges/2": "rival"}, 10)
    assert "lacks" not in client.get(TAB).text
    review(2, "reject", "No."), worker.work()
    assert added(atlas.waiting_files().get()) == {}


@pytest.mark.parametrize(
    ("files", "options", "form", "case_id"),
    [
        (
            {f"t/{name}": text for name, text in SUITE.items()} | {"valid/a": ""},
            {"root": "t"},
            {},
            "invalid/challenges/1",
        ),
        ({"y_a.json": "1", "n_a.json": "?"}, {}, {}, "n_challenges_1"),
        (
            {"a.ok": "1", "b.fail": "?"},
            {"recipe": 'files = "*.{label}"\nvalid = "ok"\ninvalid = "fail"'},
            {},
            "invalid/challenges/1",
        ),
        (FOLDERS, {}, {"type": "pair: a folder", "anchor": "9"}, "invalid/challenges/1"),
    ],
    ids=["folders", "prefixes", "recipe", "index"],
)
def test_the_source_and_the_open_cases_both_give_the_version_again(
    challenged, make_atlas, send, review, worker, as_user, superuser, tmp_path, files, options, form, case_id
):
    atlas, client = challenged(files, **options), as_user(superuser)
    send(file=SimpleUploadedFile("a.zip", zipped({"x.txt": "new"})), **form), review(1, "invalid")
    worker.work()
    versions.publish(draft := AtlasVersion.objects.get(atlas=atlas, number=2))
    assert list(added(draft)) == [case_id]
    for slug, address, how in (("a", "versions/2/source", options), ("b", "open-cases/", {})):
        file = write(tmp_path / f"{slug}.zip", client.get(f"/atlases/suite/{address}").getvalue())
        assert make_atlas(file, slug=slug, **how).version.outline.digest == draft.outline.digest


def test_a_source_cannot_name_a_file_outside_its_case(make_atlas):
    case = '{"type": [null, null], "files": {"../x": ""}}'
    listed = f'[{{"number": 1, "valid": true, "finder": "", "case": {case}}}]'
    with pytest.raises(InputError, match="cannot be the name"):
        make_atlas({"minrank-challenges.json": listed, "source/a.zip": zipped(SUITE)})
