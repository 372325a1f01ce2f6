from tests.support import soup


def case_pages(page):
    """The own page of each case that a submission's page lists, as the same reader gets it."""
    return [page.client.get(link["href"]) for link in soup(page).select(".case > .hint a")]
