"""FHIR in JSON: its resources, and QuestionnaireResponses as a table."""
