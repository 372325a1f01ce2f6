from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from leaderboard.accounts.models import User


@admin.register(User)
class PeopleAdmin(UserAdmin[User]):
    list_display = ("username", "is_active", "is_staff", "is_superuser", "date_joined")
    list_filter = ("is_active", "is_staff", "is_superuser")
    search_fields = ("username",)
    readonly_fields = ("last_login", "date_joined")
    fieldsets = (
        (
            None,
            {"fields": ("username", "password", "is_active", "is_staff", "is_superuser", *readonly_fields)},
        ),
    )
