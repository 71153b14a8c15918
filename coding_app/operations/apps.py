from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "coding_app.operations"

    def ready(self) -> None:
        from coding_app.operations import checks  # noqa: F401 - importing registers them
