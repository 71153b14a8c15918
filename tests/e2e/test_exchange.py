"""Importing and exporting in a browser, with a real worker."""

import csv

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

NOTES = "Fall;Brief;Discharged\nX-1;Admitted with CHF.;03/04/2014\nX-2;;05/04/2014\nX-3;Acute gout.;06/04/2014\n"
CODES = "encounter,seq_num,icd9_code\nX-1,2,4019\nX-1,1,01882\n"
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    document.querySelector(".dropzone").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [fault["id"] for fault in violations if fault["impact"] in ("serious", "critical")]


def downloaded_rows(page, control):
    with page.expect_download() as download:
        control.click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def page(stack, open_page):
    return open_page(stack, "audrey")


def test_drop_correct_import_export_and_undo(stack, page):
    page.goto("/imports/")
    page.evaluate(DROP, {"notes.csv": NOTES})
    expect(page.locator("#chosen")).to_have_text("notes.csv")
    page.evaluate(DROP, {"codes.csv": CODES})
    expect(page.locator("#chosen")).to_have_text("notes.csv, codes.csv")
    page.get_by_label("To be checked").check()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Preview").click()

    expect(page.get_by_text("These columns are not recognised")).to_be_visible()
    page.get_by_label("Fall", exact=True).select_option("id")
    page.get_by_label("Brief", exact=True).select_option("text")
    page.get_by_role("button", name="Preview again").click()
    page.get_by_label("Order of day and month").select_option("day-first")
    page.get_by_role("button", name="Preview again").click()
    expect(page.get_by_role("cell", name="2014-04-03")).to_be_visible()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_text("Charts imported")).to_contain_text("2")
    import_url = page.url
    skipped = downloaded_rows(page, page.get_by_role("link", name="Download the full report"))[0]
    assert (skipped["row"], skipped["id"], skipped["reason"]) == ("2", "X-2", "The note is empty.")

    page.goto("/export/")
    page.get_by_label("State").select_option("")
    page.get_by_label("Search").fill("X-1")
    page.get_by_label("Search").blur()
    expect(page.locator("#count")).to_have_text("1 chart matches.")
    page.get_by_label("CSV, one row for each chart").check()
    assert serious_faults(page) == []
    [chart] = downloaded_rows(page, page.get_by_role("button", name="Download"))
    assert (chart["id"], chart["codes"], "text" in chart) == ("X-1", "018.82; 401.9", False)

    page.goto(import_url)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_text("Its charts and files have been removed")).to_be_visible()
    assert stack.api().get("/api/v1/charts/X-1").status_code == 404


def test_the_api_pages_work_with_nothing_from_elsewhere(stack, open_page):
    page, requested = open_page(stack), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/api/v1/docs")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".auth-container input").fill(stack.tokens["cody"])
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".btn-done").click()
    page.locator('[data-path="/api/v1/queue"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"in_progress"')
    assert [url for url in requested if not url.startswith((stack.url, "data:"))] == []
