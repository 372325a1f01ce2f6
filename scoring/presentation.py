from scoring.kind import Content, Term

__all__ = ["Content", "Term"]


class Presentation:
    unanswered, ratios, higher_is_better = "", (), ()
