import re

from playwright.sync_api import expect

from tests.support import TOMLLIB_VERIFIER, write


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
    expect(page.locator("#cases summary")).to_have_text(
        ["false alarm valid/utf8-bom-01", "false alarm valid/utf8-bom-02"]
    )
    expect(page.locator(".case[open] pre")).to_contain_text(["\\ufeff", "Invalid statement"])

    page.get_by_role("link", name="Rank 1 of 1").click()
    expect(page.locator("#board .score data")).to_have_text("0.9905")
    assert machine.stop(site) == 0


def test_without_bubblewrap_the_admin_is_ranked_and_others_wait(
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
    expect(admin.page.locator("#score")).to_have_text("0.0667")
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
    expect(other.page.locator("#score")).to_have_text("0.0667")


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
