"""The organiser's side of the site. Every change goes through the services."""

from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.auth.models import Group

from leaderboard.web.admin import accounts, atlases, runs

__all__ = ["accounts", "atlases", "runs"]

admin.site.site_header = admin.site.site_title = "minrank admin"
admin.site.index_title = "Organise"
admin.site.enable_nav_sidebar = False
# There is no mail, and rights come from organising an atlas and not from groups.
admin.site.unregister([EmailAddress, Group])
