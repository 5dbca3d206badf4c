"""From a table and options to the coded rows that a learner takes."""
