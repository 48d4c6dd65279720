"""Whether a run's writes show on the site: which pages are loaded anew, and what counts as proof on them."""
