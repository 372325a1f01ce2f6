"""The account page, where tokens are made and revoked."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from leaderboard.accounts.services import make_token
from leaderboard.web.actions import number, posted, signed_in
from scoring.errors import InputError


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=80)
    days = forms.TypedChoiceField(
        label="It expires",
        choices=[("", "never"), (30, "in 30 days"), (365, "in a year")],
        coerce=int,
        empty_value=None,
        required=False,
    )


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), ""
    if revoked := number(posted(request, "revoke")):
        user.tokens.filter(pk=revoked).delete()
        return redirect(request.path)
    form = TokenForm(request.POST or None)
    if form.is_valid():
        try:
            secret, form = make_token(user, **form.cleaned_data), TokenForm()
        except InputError as error:
            form.add_error("name", str(error))
    context = {"form": form, "secret": secret, "tokens": user.tokens.order_by("-pk")}
    return render(request, "account.html", context, status=400 if form.is_bound else 200)
