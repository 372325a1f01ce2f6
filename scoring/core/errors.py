"""The two ways in which work ends without a result."""


class InputError(ValueError):
    """An atlas or a submission is at fault. The message names the cause, for whoever supplied it."""


class RecipeChoiceError(InputError):
    """An atlas needs a recipe, or another one. `recipes` names the built-in ones that fit it."""

    def __init__(self, message: str, recipes: list[str]) -> None:
        super().__init__(message)
        self.recipes = recipes


class RuleChoiceError(InputError):
    """An atlas can be read in several ways, and one of `choices` for `rule` would settle it."""

    def __init__(self, message: str, rule: str, choices: list[str]) -> None:
        super().__init__(message)
        self.rule, self.choices = rule, choices


class ServerError(RuntimeError):
    """We are at fault. It says nothing about the input, and trying again may help."""


class SetupError(ServerError):
    """The site or the atlas needs mending, so trying again will not help. Anyone may read the message."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details
        """For organisers, since it may quote any case."""


CHECKER_FAILED = "The atlas's checker.py failed, which is for its organiser to mend."
"""The message of the one SetupError that an entrant can bring about, and so learn from."""


class NoSandboxError(ServerError):
    """A program was not run, since it could not be isolated. The message has the remedy."""
