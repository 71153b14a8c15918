import json

import pytest
from playwright.sync_api import expect

from coding_app.demo.generator import generate_charts
from tests.support.stack import Stack, wait_for

NOTE = "Admitted with CHF exacerbation and afib. Orthopnea and leg edema improved with furosemide."
ATTEMPTS = """
from coding_app.registry.models import ModelVersion
from coding_app.training.models import Step
print(Step.objects.get(stage="training").job.attempts, ModelVersion.objects.filter(is_starter=False).count())
"""


@pytest.fixture
def own_stack(tmp_path):
    with Stack(tmp_path) as running:
        yield running


def import_history(page):
    rows = (
        {"id": case.id, "text": case.text, "codes": case.codes, **case.stay.known()} for case in generate_charts(90)
    )
    lines = map(json.dumps, rows)
    page.goto("/imports/")
    page.set_input_files("#files", {"name": "history.jsonl", "mimeType": "", "buffer": "\n".join(lines).encode()})
    page.get_by_label("Coded history").check()
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Charts imported")).to_be_visible()


@pytest.mark.slow
def test_retraining_survives_a_killed_worker_and_the_model_is_activated_and_rolled_back(own_stack, open_page):
    api, admin = own_stack.api("cody"), open_page(own_stack, "ada")
    import_history(admin)
    admin.get_by_role("link", name="Models").click()
    admin.get_by_text("Advanced").click()
    admin.get_by_label("Method").select_option("hslda")
    admin.get_by_label("Topics").fill("12")
    admin.get_by_label("Sweeps").fill("3000")
    admin.get_by_role("button", name="Retrain").click()
    admin.wait_for_url("**/retrainings/*/")

    pages, progress_page = own_stack.signed_in("ada"), admin.url.removeprefix(own_stack.url)
    wait_for(lambda: "<polyline" in pages.get(progress_page).text, "the first sweeps")
    own_stack.kill("--queues training")
    assert api.post("/api/v1/charts", json={"id": "open", "text": NOTE, "codes": ["486"]}).status_code == 201
    own_stack.wait_until_scored("open")
    assert api.post("/api/v1/decisions/open", json={"action": "accept", "code": "427.31"}).ok
    coder = open_page(own_stack, "cody")
    coder.get_by_role("link", name="open", exact=True).click()
    expect(coder.get_by_role("main").get_by_text("Model 1 (starter)").first).to_be_visible()

    expect(admin.locator(".conclusion")).to_contain_text("Model 1 (starter)")
    expect(admin.get_by_role("columnheader", name="Naive Bayes")).to_be_visible()
    assert own_stack.python(ATTEMPTS).split() == ["2", "1"]
    assert not any((own_stack.data_dir / "training").iterdir())
    admin.get_by_label("Flag a suggestion as missing").fill("25")
    expect(admin.locator("#expected-flags td").first).to_have_text("25%")

    is_worse = "is worse" in admin.locator(".conclusion").inner_text()
    admin.get_by_role("button", name="Activate").click()
    if is_worse:
        admin.get_by_role("button", name="Activate anyway").click()
    expect(admin.get_by_text("Model 2 is active")).to_be_visible()
    expect(coder.get_by_role("main").get_by_text("Model 2").first).to_be_visible()
    expect(coder.locator('#coded .code-row[data-code="427.31"]')).to_be_visible()

    admin.get_by_role("button", name="Roll back to Model 1").click()
    expect(admin.get_by_text("Model 1 (starter) is active again")).to_be_visible()
    expect(coder.get_by_role("main").get_by_text("Model 1 (starter)").first).to_be_visible()
    expect(coder.locator('#coded .code-row[data-code="427.31"]')).to_be_visible()
