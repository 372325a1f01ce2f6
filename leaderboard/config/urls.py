from allauth.account import views as accounts
from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path

# One sign-in page, so that its rate limit cannot be sidestepped through the admin's.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

urlpatterns = [
    path("", include("leaderboard.web.urls")),
    path("api/v1/", include("leaderboard.api.urls")),
    # Those of allauth's pages that need no mail server.
    path("accounts/signup/", accounts.signup, name="account_signup"),
    path("accounts/login/", accounts.login, name="account_login"),
    path("accounts/logout/", accounts.logout, name="account_logout"),
    path("accounts/inactive/", accounts.account_inactive, name="account_inactive"),
    path("accounts/password/change/", accounts.password_change, name="account_change_password"),
    path("accounts/password/set/", accounts.password_set, name="account_set_password"),
    path("admin/", admin.site.urls),
]
handler500 = "leaderboard.web.views.site.server_error"
