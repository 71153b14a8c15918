from django.urls import path

from coding_app.exchange import services, views

app_name = "exchange"
urlpatterns = [
    path("imports/", views.imports, name="imports"),
    path("imports/<int:pk>/", views.detail, name="import"),
    path("imports/<int:pk>/progress/", views.progress, name="progress"),
    path("imports/<int:pk>/confirm/", views.confirm, name="confirm"),
    path("imports/<int:pk>/resume/", views.act, {"action": services.start}, name="resume"),
    path("imports/<int:pk>/stop/", views.act, {"action": services.stop}, name="stop"),
    path("imports/<int:pk>/discard/", views.act, {"action": services.discard}, name="discard"),
    path("imports/<int:pk>/undo/", views.act, {"action": services.undo}, name="undo"),
    path("imports/<int:pk>/report/", views.report, name="report"),
    path("imports/<int:pk>/originals/<int:original_pk>/", views.original, name="original"),
    path("export/", views.export, name="export"),
]
