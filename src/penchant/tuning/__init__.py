"""Cross-validation, and the search for settings."""
