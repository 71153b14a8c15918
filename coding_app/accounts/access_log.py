"""Who saw or changed what, and when."""

from contextvars import ContextVar

from coding_app.accounts.models import AccessRecord, Action, User

client_address: ContextVar[str] = ContextVar("client_address", default="")


def record_access(*, user: User | None, action: Action, target: str = "", detail: str = "") -> None:
    """Append a line. `target` is like "chart A17" or "model 3".

    Lines are kept for good, so pass no note text, search terms, reasons or file names.
    """
    AccessRecord.objects.create(
        username=user.username if user else "",
        action=action,
        target=target[:300].replace("\0", ""),
        detail=detail[:500],
        address=client_address.get()[:45],
    )
