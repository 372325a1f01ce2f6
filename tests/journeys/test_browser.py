import json
import re
from hashlib import sha256

import pytest
from playwright.sync_api import expect

from tests.support import ROOT, TOMLLIB_VERIFIER, write


def test_from_an_atlas_file_to_a_new_users_rank(machine, person, reference, sandbox, tmp_path):
    site = machine.serve("serve")
    admin = person()
    admin.page.goto(site.setup)
    admin.register("admin")
    admin.page.get_by_role("link", name="Add an atlas").click()
    admin.page.get_by_label("File").set_input_files(reference / "toml-test.tar.gz")
    admin.page.get_by_role("button", name="Read the file").click()
    expect(admin.page.locator("#versions")).to_contain_text("210 valid and 499 invalid cases")
    admin.page.get_by_label("Visibility").select_option("open")
    admin.page.get_by_label("Title").press("Enter")
    admin.page.wait_for_url("**/atlases/toml-test/")

    entrant = person()
    page = entrant.page
    entrant.sign_up_to_enter(f"{site.url}/atlases/toml-test/", "entrant")
    entrant.upload(write(tmp_path / "tomllib.py", TOMLLIB_VERIFIER), "tomllib")
    page.wait_for_url("**/submissions/1/")
    page.evaluate("window.neverReloaded = true")
    expect(page.locator("#result")).to_contain_text("of 709 cases judged")
    expect(page.locator("#score")).to_have_text("0.9905")
    assert page.evaluate("window.neverReloaded")
    expect(page.locator(".side.weakest")).to_contain_text("208 of 210 valid cases accepted")
    expect(page.locator("#cases .case > summary")).to_have_text(
        ["false alarm valid/utf8-bom-01", "false alarm valid/utf8-bom-02"]
    )
    expect(page.locator(".case[open] pre")).to_contain_text(["\\ufeff", "Invalid statement"])

    page.get_by_role("link", name="Rank 1 of 1").click()
    expect(page.locator("#board .score data")).to_have_text("0.9905")
    assert machine.stop(site) == 0


@pytest.mark.slow
def test_without_bubblewrap_every_program_waits_until_it_is_released(
    machine, person, path_without_bubblewrap, tmp_path
):
    machine.env["PATH"] = path_without_bubblewrap
    site = machine.serve("serve", "--demo")
    board = f"{site.url}/atlases/demo-receipts/"

    other = person()
    other.sign_up_to_enter(board, "other")
    expect(other.page.locator(".notice")).to_contain_text("will wait until a worker has one")
    with other.page.expect_download() as download:
        other.page.get_by_role("link", name="Download a working example").click()
    download.value.save_as(example := tmp_path / download.value.suggested_filename)
    other.upload(example, "Theirs")

    admin = person()
    admin.page.goto(site.setup)
    admin.register("newcomer")
    admin.page.get_by_role("link", name="Submit", exact=True).first.click()
    admin.upload(example, "Mine")
    admin.page.get_by_role("button", name="Run it without a sandbox").click()
    admin.page.get_by_role("button", name="Release").click()
    expect(admin.page.locator("#score")).to_have_text("0.0652")
    expect(admin.page.locator(".verdict")).to_contain_text("not isolated")
    admin.page.get_by_role("link", name="Rank 5 of 6").click()
    expect(admin.page.locator("#board tr.mine")).to_contain_text("not isolated")

    expect(other.page.locator("#result")).to_contain_text("No worker has a sandbox")
    admin.page.goto(f"{site.url}/admin/submissions/run/")
    row = admin.page.locator("#result_list tr", has_text="Theirs")
    expect(row).to_contain_text("No worker has a sandbox")
    row.get_by_role("checkbox").check()
    admin.page.select_option("[name=action]", "release")
    admin.page.get_by_role("button", name="Go").click()
    admin.page.get_by_role("button", name="Release").click()
    expect(other.page.locator("#score")).to_have_text("0.0652")


@pytest.mark.slow
def test_an_upload_shows_its_progress_and_a_long_table_keeps_its_header(machine, person, sandbox, tmp_path):
    site, entrant = machine.serve("serve", "--demo"), person()
    page = entrant.page
    entrant.sign_up_to_enter(f"{site.url}/atlases/demo-receipts/", "entrant")
    network = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 1_000_000}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", network)
    entrant.upload(write(tmp_path / "big.py", "def verify(path): return True\n" + "#\n" * 500_000), "Big")
    expect(page.locator(".sending")).to_have_text(re.compile(r"Uploading: [1-9]\d?%"))
    expect(page.locator("#score")).to_have_text("0.0000")
    assert "/submissions/" in page.url

    page.set_viewport_size({"width": 800, "height": 300})
    page.locator("#breakdown tbody tr").nth(8).scroll_into_view_if_needed()
    expect(page.locator("#breakdown thead th").first).to_be_in_viewport(ratio=0.9)
    expect(page.locator("#breakdown tbody tr").first).not_to_be_in_viewport()


@pytest.mark.slow
def test_from_a_challenge_through_acceptance_to_a_changed_rank(machine, person, sandbox, tmp_path):
    site, admin, finder = machine.serve("serve", "--demo"), person(), person()
    board, page = f"{site.url}/atlases/demo-receipts/", finder.page
    finder.sign_up_to_enter(board, "finder")
    # It is the leader, but for one more check, so the two are level until a case tells them apart.
    source = (ROOT / "leaderboard/demo/verifiers/thorough.py").read_text()
    source = source.replace('entry["cents"] <= 0', 'entry["cents"] <= 0 or not entry["item"]')
    finder.upload(write(tmp_path / "careful.py", source), "Careful")
    expect(page.get_by_role("link", name="Rank 1 of 6")).to_be_visible()

    entry = {"seq": 1, "time": 1, "item": "", "cents": 5, "prev": "0" * 64}
    entry["hash"] = sha256("{prev}|{seq}|{time}|{item}|{cents}".format(**entry).encode()).hexdigest()
    page.goto(board)
    expect(page.locator("#board tbody .rank")).to_have_text(["1", "1", "3", "4", "5", "6"])
    page.get_by_role("link", name="Challenges").click()
    expect(page.locator("#accepted")).to_contain_text(re.compile("by the demo.*Thorough", re.DOTALL))
    receipt = {"entries": [entry], "count": 1, "total": 5, "head": entry["hash"]}
    page.get_by_label("Paste the case").fill(json.dumps(receipt))
    page.get_by_label("The case is").select_option("invalid")
    page.get_by_label("Why").fill("Each entry must have an item.")
    page.get_by_role("button", name="Send the challenge").click()
    expect(page.locator("#trials h2")).to_have_text("It fooled 6 of 8 entries")
    expect(page.locator("#trials .entry", has_text="Careful")).not_to_contain_text("fooled")

    admin.page.goto(site.setup)
    admin.register("admin")
    admin.page.goto(f"{board}challenges/")
    expect(admin.page.locator("#others .chip.on")).to_have_text(["waiting", "waiting"])
    admin.page.get_by_role("link", name="Challenge 3").click()
    admin.page.get_by_role("button", name="Accept as invalid").click()
    admin.page.get_by_role("link", name="Preview and publish it").click()
    expect(admin.page.locator("#versions")).to_contain_text("8 of 8 submissions")
    admin.page.get_by_role("button", name="Publish").click()

    expect(admin.page.locator("#versions")).to_contain_text("Version 3: live")
    page.goto(board)
    expect(page.locator("#board tbody .rank")).to_have_text(["1", "2", "3", "4", "5", "6"])
    expect(page.locator("#board tbody tr").first).to_contain_text("Careful")
    page.goto(f"{board}case/?id=invalid/challenges/3")
    expect(page.locator("#case")).to_contain_text(re.compile(r"Found by\s*finder"))
