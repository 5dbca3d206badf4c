"""From a model's statements to a rule file: its declarations, and what it keeps of an instrument."""
