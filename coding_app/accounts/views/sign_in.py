import time

from axes.handlers.proxy import AxesProxyHandler
from axes.helpers import get_lockout_response
from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.signals import user_login_failed
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render

from coding_app.accounts import totp
from coding_app.accounts.forms import CodeForm
from coding_app.accounts.models import User

SECONDS_TO_ENTER_CODE = 300


class SignIn(LoginView):
    template_name = "accounts/login.html"

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        user = form.get_user()
        if not (isinstance(user, User) and user.totp_secret):
            return super().form_valid(form)
        self.request.session["awaiting_code"] = {
            "user": user.pk,
            "password": user.get_session_auth_hash(),
            "until": time.time() + SECONDS_TO_ENTER_CODE,
            "next": self.get_success_url(),
        }
        return redirect("accounts:code")


@login_not_required
def enter_code(request: HttpRequest) -> HttpResponse:
    """The second step. A wrong code counts towards the lockout like a wrong password."""
    awaiting = request.session.get("awaiting_code", {})
    user = User.objects.filter(pk=awaiting.get("user"), is_active=True).first()
    if user is None or awaiting["until"] < time.time() or awaiting["password"] != user.get_session_auth_hash():
        return redirect("accounts:login")
    credentials = {"username": user.username}
    if not AxesProxyHandler.is_allowed(request, credentials):
        return get_lockout_response(request, credentials=credentials)
    form = CodeForm(request.POST or None)
    if form.is_valid():
        if totp.use_code(user=user, code=form.cleaned_data["code"]):
            del request.session["awaiting_code"]
            auth.login(request, user, backend=settings.PASSWORD_BACKEND)
            return HttpResponseRedirect(awaiting["next"])
        user_login_failed.send(sender=__name__, credentials=credentials, request=request)
        form.add_error("code", "That code is wrong, or has been used. Try the next one.")
    return render(request, "accounts/code.html", {"form": form})
