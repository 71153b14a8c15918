"""The corpus audit's findings, and sending them to the review queue."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from coding_app.accounts.access_log import record_access
from coding_app.accounts.models import Action, Role
from coding_app.accounts.roles import current_user, role_required
from coding_app.jobs.models import Job, Queue
from coding_app.jobs.services import worker_is_alive
from coding_app.terminology import load_code_system
from coding_app.training import services
from coding_app.training.corpus_audit import open_findings, ranked_findings
from coding_app.training.models import CorpusAudit
from coding_app.training.views import refusal_as_message

FINDINGS_A_PAGE = 100


@require_GET
@role_required(Role.AUDITOR)
def index(request: HttpRequest) -> HttpResponse:
    audit = CorpusAudit.objects.select_related("version").order_by("pk").last()
    jobs = list(audit.jobs.defer("arguments")) if audit else []
    context: dict[str, object] = {
        "audit": audit,
        "is_running": not all(job.is_finished for job in jobs),
        "fraction": sum(job.progress for job in jobs) / max(len(jobs), 1),
        "worker_is_alive": worker_is_alive(Queue.TRAINING),
    }
    if "HX-Request" in request.headers:
        if context["is_running"]:
            return render(request, "training/corpus_audit_progress.html", context)
        return HttpResponseClientRefresh()
    if audit:
        missing = request.GET.get("kind") == "missing"
        findings = ranked_findings(audit, missing=missing).select_related("chart")
        page = Paginator(findings, FINDINGS_A_PAGE).get_page(request.GET.get("page"))
        system = load_code_system(audit.version.code_system)
        context |= {
            "is_incomplete": any(job.is_finished and job.state != Job.State.DONE for job in jobs),
            "missing": missing,
            "missing_count": open_findings(audit).filter(is_missing=True).count(),
            "wrong_count": open_findings(audit).filter(is_missing=False).count(),
            "page": page,
            "rows": [(finding, system.title(finding.code)) for finding in page],
        }
        listed = {finding.chart.subject for finding in page}
        record_access(user=current_user(request), action=Action.SEARCH, target=str(audit), about=listed)
    return render(request, "training/corpus_audit.html", context)


@require_POST
@role_required(Role.AUDITOR)
def start(request: HttpRequest) -> HttpResponse:
    with refusal_as_message(request):
        services.start_corpus_audit(actor=current_user(request))
    return redirect("training:corpus_audit")


@require_POST
@role_required(Role.AUDITOR)
def send(request: HttpRequest, pk: int) -> HttpResponse:
    audit = CorpusAudit.objects.filter(pk=pk).first()
    if audit is None:
        messages.error(
            request, "The corpus audit was run again meanwhile, so nothing was sent. These are its findings."
        )
        return redirect("training:corpus_audit")
    chart_ids = [int(each) for each in request.POST.getlist("chart") if each.isdecimal() and len(each) < 19]
    if not chart_ids:
        messages.error(request, "Tick the charts to send.")
        return redirect("training:corpus_audit")
    with refusal_as_message(request):
        sent = services.send_findings_to_review(actor=current_user(request), audit=audit, chart_ids=chart_ids)
        messages.success(request, f"Sent {sent} chart{pluralize(sent)} to the review queue.")
    return redirect("training:corpus_audit")
