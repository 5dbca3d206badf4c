"""Each library's models, files and pipelines, read into one form."""
