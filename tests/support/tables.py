"""CSV text for tests of table readers."""

import csv
import io


def format_csv(rows, delimiter=",", **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, **options).writerows(rows)
    return buffer.getvalue()
