"""The respondents that a short form is learned from, as rows and as the arrays that the search takes."""
