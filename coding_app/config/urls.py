from django.urls import include, path

urlpatterns = [
    path("", include("coding_app.accounts.urls")),
    path("", include("coding_app.charts.urls")),
    path("", include("coding_app.review.urls")),
    path("", include("coding_app.exchange.urls")),
    path("", include("coding_app.training.urls")),
    path("", include("coding_app.operations.urls")),
    path("api/", include("coding_app.api.urls")),
]

handler500 = "coding_app.operations.errors.server_error"
