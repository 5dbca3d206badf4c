"""Opening a workbook, and finding in its own markup what the library for workbooks does not tell."""
