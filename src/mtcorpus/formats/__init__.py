"""File formats: readers that convert a file to text or to table columns."""
