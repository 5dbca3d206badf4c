"""Policies as an ordinary rule file."""
