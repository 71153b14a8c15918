from django.urls import path

from coding_app.training.views import corpus_audit, retraining, topics, versions

app_name = "training"
urlpatterns = [
    path("models/", retraining.overview, name="overview"),
    path("models/retrain/", retraining.start, name="start"),
    path("models/schedule/", retraining.schedule, name="schedule"),
    path("models/retrainings/<int:pk>/", retraining.detail, name="retraining"),
    path("models/retrainings/<int:pk>/cancel/", retraining.cancel, name="cancel"),
    path("models/upload/", versions.upload, name="upload"),
    path("models/roll-back/", versions.roll_back, name="roll_back"),
    path("models/<int:pk>/", versions.detail, name="version"),
    path("models/<int:pk>/compare/", versions.compare, name="compare"),
    path("models/<int:pk>/activate/", versions.activate, name="activate"),
    path("models/<int:pk>/thresholds/", versions.thresholds, name="thresholds"),
    path("models/<int:pk>/download/", versions.download, name="download"),
    path("models/<int:pk>/remove/", versions.remove, name="remove"),
    path("topics/", topics.index, name="topics"),
    path("topics/<int:topic>/", topics.detail, name="topic"),
    path("corpus-audit/", corpus_audit.index, name="corpus_audit"),
    path("corpus-audit/start/", corpus_audit.start, name="start_corpus_audit"),
    path("corpus-audit/<int:pk>/send/", corpus_audit.send, name="send_to_review"),
]
