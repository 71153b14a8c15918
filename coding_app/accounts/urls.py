from django.contrib.auth.views import LogoutView
from django.urls import path

from coding_app.accounts.views import admin, profile, sign_in

app_name = "accounts"
urlpatterns = [
    path("sign-in/", sign_in.SignIn.as_view(), name="login"),
    path("sign-in/code/", sign_in.enter_code, name="code"),
    path("sign-out/", LogoutView.as_view(), name="logout"),
    path("profile/", profile.profile, name="profile"),
    path("profile/password/", profile.change_password, name="password"),
    path("profile/two-step/", profile.enable_totp, name="enable_totp"),
    path("profile/two-step/off/", profile.disable_totp, name="disable_totp"),
    path("tokens/<int:pk>/revoke/", profile.revoke_token, name="revoke_token"),
    path("users/", admin.users, name="users"),
    path("users/<int:pk>/", admin.edit_user, name="user"),
    path("users/<int:pk>/reset-password/", admin.reset_password, name="reset_password"),
    path("users/<int:pk>/unlock/", admin.unlock, name="unlock"),
    path("users/<int:pk>/two-step/off/", admin.remove_totp, name="remove_totp"),
    path("access-log/", admin.access_log, name="access_log"),
]
