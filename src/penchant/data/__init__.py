"""Ids, interactions, and the tables that they are read from and written to."""
