from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "coding_app.accounts"

    def ready(self) -> None:
        from coding_app.accounts import receivers  # noqa: F401 - importing connects them
