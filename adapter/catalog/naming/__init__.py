"""Names, domains and descriptions."""
