"""Driving the workbench. The charts' suggestions are the fixed ones of tests.charts.samples."""

from playwright.sync_api import expect

# Each test has a coder of its own, with two charts assigned, so that tests never claim one another's.
ADD_CHARTS = """
import json
from django.db import transaction
from coding_app.accounts.models import User
from coding_app.charts.models import Chart
from coding_app.registry.services import active_version
from tests.charts.samples import scored_chart, {sample}
topics = active_version().training_settings["topics"]
paths = {{}}
with transaction.atomic():
    for user in User.objects.filter(username__in={coders!r}):
        result = {sample}(topic_mix=[1 / topics] * topics)
        options = dict(result=result, codes=[score.code for score in result.assigned], age=70, sex="M")
        charts = [scored_chart(f"{{user}}-{{number}}", **options) for number in (1, 2)]
        Chart.objects.filter(pk__in=[chart.pk for chart in charts]).update(assignee=user)
        paths[user.username] = charts[0].get_absolute_url()
print(json.dumps(paths))
"""


def row(page, code):
    return page.locator(f'.code-row[data-code="{code}"]')


def expect_codes(page, *codes):
    expect(page.locator('.code-row[data-place="coded"] .line > .code')).to_have_text(list(codes))


def expect_saved(page):
    expect(page.locator("#save-state")).to_have_text("All changes saved")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect_saved(page)


def expect_current(page, code):
    expect(row(page, code)).to_be_focused()


def finish_with_open_flags(page):
    page.keyboard.press("Shift+F")
    expect(page.get_by_role("dialog", name="still open")).to_be_visible()
    page.keyboard.press("Enter")
