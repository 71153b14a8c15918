from django.urls import path
from django.views.generic import RedirectView

from coding_app.review.views import actions, audits, dashboard, finding, queue, workbench

app_name = "review"
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="review:queue"), name="home"),
    path("queue/", queue.queue, name="queue"),
    path("queue/next/", queue.next_chart, name="next"),
    path("queue/bulk/", queue.bulk, name="bulk"),
    path("charts/<int:pk>/", workbench.chart, name="chart"),
    path("charts/<int:pk>/parts/", workbench.parts, name="parts"),
    path("charts/<int:pk>/pulse/", workbench.pulse, name="pulse"),
    path("charts/<int:pk>/addendum/", workbench.addendum, name="addendum"),
    path("charts/<int:pk>/history/", workbench.history, name="history"),
    path("charts/<int:pk>/sheet/", workbench.sheet, name="sheet"),
    path("charts/<int:pk>/act/", actions.act, name="act"),
    path("charts/<int:pk>/search/", finding.search, name="search"),
    path("charts/<int:pk>/tree/", finding.tree, name="tree"),
    path("charts/<int:pk>/similar/", finding.similar, name="similar"),
    path("audits/", audits.audit_list, name="audits"),
    path("audits/draw/", audits.draw, name="draw"),
    path("audits/<int:pk>/", audits.audit, name="audit"),
    path("dashboard/", dashboard.dashboard, name="dashboard"),
]
