"""The order of the items and where to stop, found on arrays with no rule file in sight."""
