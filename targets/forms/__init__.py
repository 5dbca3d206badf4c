"""Targets that ask the questions as well as score them, each with the name of its module here."""

TARGETS = {name: name for name in ("html", "surveyjs", "redcap", "qualtrics", "fhir", "xlsform")}

# In a FHIR Questionnaire and its responses: a hidden item that lists the disabled ones, since some form fillers export
# the answers that they hide, and the code of "none of these".
DISABLED_ITEMS = "rulescore-disabled-items"
NOTHING_TICKED = "rulescore-none"

# How `new` starts its comment on an item whose condition it could not write. No form is made while that stands.
NEEDS_WHEN = "Needs a WHEN:"
