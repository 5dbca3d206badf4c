"""How a short form does on held-out respondents, and the report of it."""
