from django.urls import path

from coding_app.charts import views

app_name = "charts"
urlpatterns = [
    path("charts/new/", views.new, name="new"),
    path("charts/<int:pk>/original/", views.original, name="original"),
    path("banners/", views.banners, name="banners"),
]
