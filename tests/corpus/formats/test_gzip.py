import gzip

import pytest

from mtcorpus import UserError
from mtcorpus.formats.segments import read_segments


def test_compressed_lines_keep_blank_lines(write_file):
    path = write_file("output.txt.gz", gzip.compress("Año uno.\r\n\r\nFin.\r\n".encode()))
    assert read_segments(path, "es", None) == ["Año uno.", "", "Fin."]


@pytest.mark.parametrize(
    ("content", "message"),
    [(gzip.compress(b"text")[:-4], "corrupt"), (gzip.compress(bytes(2 << 20)), "unpacks to over 1 MB")],
    ids=["truncated", "oversized"],
)
def test_invalid_gzip_file_is_refused(write_file, content, message):
    with pytest.raises(UserError, match=message):
        read_segments(write_file("output.txt.gz", content), "en", None)
