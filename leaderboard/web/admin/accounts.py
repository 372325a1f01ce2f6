from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from leaderboard.accounts.models import User
from leaderboard.accounts.services import end_links, password_link
from leaderboard.web.edits import SEEN, EditForm


class _UserForm(EditForm[User], UserChangeForm[User]):
    pass


@admin.register(User)
class PeopleAdmin(UserAdmin[User]):
    form = _UserForm
    list_display = ("username", "address", "is_active", "is_staff", "is_superuser", "date_joined")
    list_filter = ("is_active", "is_staff", "is_superuser")
    actions = ("reset_link",)
    search_fields = ("username", "address")
    readonly_fields = ("address", "last_login", "date_joined")
    fieldsets = (
        (
            None,
            {
                "fields": (
                    "username",
                    "password",
                    "is_active",
                    "is_staff",
                    "is_superuser",
                    *readonly_fields,
                    SEEN,
                )
            },
        ),
    )

    # Nobody can take away their own rights, so a superuser always remains and the setup link stays spent.
    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> Any:
        rights = ("is_active", "is_staff", "is_superuser") if obj == request.user else ()
        return (*self.readonly_fields, *rights)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        # Deleting someone whose extension holds a reveal back would set it off.
        if (
            obj
            and obj.memberships.filter(
                extension__gt=timezone.now(), atlas__reveal_asked_at__isnull=False
            ).exists()
        ):
            return False
        return obj != request.user and super().has_delete_permission(request, obj)

    def has_reset_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    @admin.action(description="Make a one-time link for choosing a password", permissions=["reset"])
    def reset_link(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            end_links(user)
            self.log_change(request, user, "Made a link for choosing a password.")
            self.message_user(
                request, f"For {user.sign_in_name}: {request.build_absolute_uri(password_link(user))}"
            )
