"""Results for people: export formats, charts and the HTML report."""
