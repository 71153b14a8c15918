from dataclasses import replace

import pytest
from django.core.exceptions import PermissionDenied

from coding_app.charts.models import CODED, Chart
from coding_app.common.errors import InputError
from coding_app.demo.generator import generate_charts
from coding_app.registry.services import activate
from coding_app.training import services
from coding_app.training.corpus import load_corpus
from coding_app.training.corpus_audit import ranked_findings
from coding_app.training.models import CorpusAudit, Finding, Step
from tests.support.jobs import run_jobs
from tests.training.support import QUICK, add_charts, retrain


def test_mistakes_that_the_model_learned_are_found_and_sent_to_review(auditor, client_for):
    add_charts(generate_charts(100))
    learned = [Chart.objects.get(pk=member.chart_id) for member in load_corpus(is_demo=False).training]
    wrong, short = [chart for chart in learned if "486" not in chart.codes and len(chart.codes) > 2][:2]
    wrong.codes.append("486")
    lost = short.codes.pop(0)
    Chart.objects.bulk_update([wrong, short], ["codes"])
    activate(actor=None, version=retrain(training_settings=replace(QUICK, method="full", sweeps=10), report=False))
    assert Step.objects.filter(stage="training").values("job").distinct().count() > 1, "each fold is a job"

    client = client_for(auditor)
    assert "Going through 100 charts" in client.post("/corpus-audit/start/", follow=True).text
    run_jobs("training")
    audit = CorpusAudit.objects.get()
    assert (wrong.pk, "486") in ranked_findings(audit, missing=False).values_list("chart", "code")[:3]
    assert (short.pk, lost) in ranked_findings(audit, missing=True).values_list("chart", "code")[:3]
    assert wrong.external_id in client.get("/corpus-audit/").text

    page = client.post(f"/corpus-audit/{audit.pk}/send/", {"chart": [wrong.pk, wrong.pk]}, follow=True).text
    assert "Sent 1 chart to" in page
    assert wrong.external_id not in page
    wrong.refresh_from_db()
    assert wrong.state not in CODED
    assert "486 is probably wrong" in wrong.attention


def test_a_new_audit_replaces_the_old_and_demo_charts_stay_out(active, auditor):
    add_charts(generate_charts(5, seed=1), is_demo=True)
    services.start_corpus_audit(actor=auditor)
    audit = services.start_corpus_audit(actor=auditor)
    run_jobs("training")
    assert (CorpusAudit.objects.get(), audit.charts) == (audit, 120)
    assert Finding.objects.exists()
    assert not Finding.objects.filter(chart__is_demo=True).exists()


def test_an_audit_needs_the_role_and_a_model(coder, auditor):
    with pytest.raises(PermissionDenied):
        services.start_corpus_audit(actor=coder)
    with pytest.raises(PermissionDenied):
        services.send_findings_to_review(actor=coder, audit=None, chart_ids=[])
    with pytest.raises(InputError, match="No model"):
        services.start_corpus_audit(actor=auditor)
