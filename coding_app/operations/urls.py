from django.urls import path

from coding_app.operations import views

app_name = "operations"
urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("metrics", views.metrics, name="metrics"),
    path("erase/", views.erase, name="erase"),
    path("status/charts/<int:pk>/retry/", views.retry_chart, name="retry_chart"),
    path("status/", views.status, name="status"),
    path("status/jobs/<int:pk>/retry/", views.retry_job, name="retry_job"),
    path("status/jobs/<int:pk>/dismiss/", views.dismiss_job, name="dismiss_job"),
]
