"""The people on an atlas: its roster, and everyone who has submitted."""

from typing import Any

from django.db.models import F, FilteredRelation, Func, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Lower

from leaderboard.accounts.models import User
from leaderboard.atlases.models import Atlas


def people_of(atlas: Atlas) -> QuerySet[Any]:
    """Users by name, with their `Member`'s fields, the name of their `team` and a count of `uploads`."""
    uploads = atlas.submissions.filter(owner=OuterRef("pk")).annotate(count=Func("pk", function="COUNT"))
    involved = Q(pk__in=atlas.members.values("user")) | Q(pk__in=atlas.submissions.values("owner"))
    return (
        User.objects.filter(involved)
        .annotate(here=FilteredRelation("memberships", condition=Q(memberships__atlas=atlas)))
        .annotate(
            full_name=F("here__full_name"),
            on_roster=F("here__on_roster"),
            student_id=F("here__student_id"),
            team_id=F("here__team"),
            team=F("here__team__name"),
            extension=F("here__extension"),
            banned_for=F("here__banned_for"),
            uploads=Subquery(uploads.values("count")),
        )
        .order_by(Lower("username"))
    )
