"""Settings, routes and the Celery application."""
