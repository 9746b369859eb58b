"""Where a half-step of an alternating solver runs."""
