from tests.ui.test_pages import fresh_caches, no_search_for_components  # noqa: F401
