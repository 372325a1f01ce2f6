"""The forms of the account pages."""

from allauth.account.adapter import get_adapter
from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from leaderboard.accounts.models import User


class FirstAdminForm(BaseUserCreationForm[User]):
    class Meta:
        model = User
        fields = ("username",)
        widgets = {"username": forms.TextInput(attrs={"autocomplete": "username"})}

    def clean_username(self) -> str:
        username: str = get_adapter().clean_username(self.cleaned_data["username"])
        return username


class UsernameForm(forms.Form):
    """For someone who signs in with an address, and was given a neutral username."""

    username = forms.CharField(
        max_length=150,
        validators=User._meta.get_field("username").validators,
        help_text="Boards and teams show it. You still sign in with your address.",
    )

    def clean_username(self) -> str:
        if "@" in (username := User.normalize_username(self.cleaned_data["username"])):
            raise forms.ValidationError("It is public, so it cannot be an email address.")
        return str(get_adapter().clean_username(username) if self.has_changed() else username)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=80)
    days = forms.TypedChoiceField(
        label="It expires",
        choices=[("", "never"), (30, "in 30 days"), (365, "in a year")],
        coerce=int,
        empty_value=None,
        required=False,
    )
