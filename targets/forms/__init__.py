"""Targets that ask the questions as well as score them, each with the name of its module here."""

TARGETS = {name: name for name in ("html", "surveyjs", "redcap", "qualtrics", "fhir", "xlsform")}

# In a FHIR Questionnaire and its responses: a hidden item that lists the disabled ones, since some form fillers export
# the answers that they hide, and the code of "none of these".
DISABLED_ITEMS = "rulescore-disabled-items"
NOTHING_TICKED = "rulescore-none"
