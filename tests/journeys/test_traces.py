import json

import pytest
from playwright.sync_api import expect

from tests.scoring.traces.documents import as_files, base, base_with
from tests.scoring.traces.test_metrics import CASES
from tests.support import folder, write, zipped


def test_the_real_keys_score_one_with_no_server(machine, reference_maps):
    done = machine.run("score", reference_maps, reference_maps, "--json", "--min-score", "1")
    report = json.loads(done.stdout)
    assert (report["kind"], report["score"], len(report["cases"]), done.stderr) == ("traces", 1, 11, "")


@pytest.mark.slow
def test_an_entrant_uploads_traces_and_sees_what_the_repairs_did(machine, person, tmp_path):
    atlas = folder(tmp_path / "maps", as_files({"crypt.json": base(), "tomb.json": base()}))
    machine.run("atlas", "add", atlas, "--slug", "maps", "--visibility", "open")
    site = machine.serve("serve")
    entrant = person()
    page = entrant.page
    page.set_viewport_size({"width": 360, "height": 740})
    entrant.sign_up_to_enter(f"{site.url}/atlases/maps/", "entrant")
    traces = {"run/crypt.json": CASES["S19"][0], "run/tomb.json": base_with({"panels[1].scale_feet": 7})}
    entrant.upload(write(tmp_path / "run.zip", zipped(as_files(traces))), "tracer")
    expect(page.locator("#score")).to_have_text("0.5000")
    expect(page.locator("#result")).to_contain_text("run/tomb.json, at panels[1].scale_feet")

    page.goto(f"{page.url}case/?id=crypt")
    expect(page.get_by_role("img", name="door missed")).to_have_count(0)
    page.get_by_role("link", name="Before repairs", exact=True).click()
    expect(page.get_by_role("img", name="door missed")).to_be_visible()
    expect(page.locator("#case")).to_contain_text("The repairs raised doors")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
