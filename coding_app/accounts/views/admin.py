from axes.models import AccessAttempt
from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from coding_app.accounts import services, totp
from coding_app.accounts.forms import ROLE_HELP, AccessLogFilter, NewUserForm, UserForm
from coding_app.accounts.models import Role, User
from coding_app.accounts.once import one_time_secret
from coding_app.accounts.roles import current_user, role_required
from coding_app.common.errors import InputError

RECORDS_A_PAGE = 100


def _locked_names() -> set[str]:
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME)
    totals = recent.values("username").annotate(failures=Sum("failures_since_start"))
    return {str(row["username"]) for row in totals.filter(failures__gte=settings.AXES_FAILURE_LIMIT)}


def _show_password(request: HttpRequest, user: User, password: str) -> HttpResponse:
    return render(request, "accounts/temporary_password.html", {"person": user, "password": password})


@role_required(Role.ADMIN)
def users(request: HttpRequest) -> HttpResponse:
    form = NewUserForm(request.POST or None)
    if form.is_valid():
        asked = form.cleaned_data
        password = None if asked["no_password"] else one_time_secret(request, services.PASSWORD_LENGTH)
        try:
            user = services.create_user(
                actor=current_user(request), username=asked["username"], role=asked["role"], password=password
            )
        except InputError as error:
            form.add_error("username", str(error))
        else:
            return _show_password(request, user, password) if password else redirect("accounts:user", user.pk)
    people = User.objects.order_by("-is_active", "username")
    context = {"form": form, "people": people, "locked": _locked_names(), "role_help": ROLE_HELP}
    return render(request, "accounts/users.html", context)


@role_required(Role.ADMIN)
def edit_user(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    form = UserForm(request.POST or None, initial={name: getattr(user, name) for name in UserForm.base_fields})
    if form.is_valid():
        try:
            services.update_user(actor=current_user(request), user=user, **form.cleaned_data)
        except InputError as error:
            messages.error(request, str(error))
            return redirect("accounts:user", pk)
        messages.success(request, f"{user} is saved.")
        return redirect("/" if user == request.user else "accounts:users")
    context = {"form": form, "person": user, "is_locked": user.username in _locked_names(), "tokens": user.tokens.all()}
    return render(request, "accounts/user.html", context)


@role_required(Role.ADMIN)
@require_POST
def reset_password(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    password = one_time_secret(request, services.PASSWORD_LENGTH)
    services.reset_password(actor=current_user(request), user=user, password=password)
    return _show_password(request, user, password)


@role_required(Role.ADMIN)
@require_POST
def unlock(request: HttpRequest, pk: int) -> HttpResponse:
    services.unlock(actor=current_user(request), user=get_object_or_404(User, pk=pk))
    messages.success(request, "The lockout is lifted.")
    return redirect("accounts:user", pk)


@role_required(Role.ADMIN)
@require_POST
def remove_totp(request: HttpRequest, pk: int) -> HttpResponse:
    totp.disable(actor=current_user(request), user=get_object_or_404(User, pk=pk))
    messages.success(request, "Two-step sign-in is off for this user.")
    return redirect("accounts:user", pk)


@role_required(Role.ADMIN)
def access_log(request: HttpRequest) -> HttpResponse:
    form = AccessLogFilter(request.GET)
    page = Paginator(form.records(), RECORDS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "accounts/access_log.html", {"form": form, "page": page})
