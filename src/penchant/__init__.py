"""Recommendation by matrix factorization."""
