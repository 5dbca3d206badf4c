"""A model in that one form, as statements over a rule file's inputs, and the check of them against it."""
