"""The `folder` source."""

import hashlib

import pytest
from support.documents import make_pdf

from mtcorpus import UserError
from mtcorpus.sources.folder import Folder


def test_files_become_works_and_subdirectories_become_authors(write_file, tmp_path, capsys):
    for name in (
        "texts/森 鴎外/b.TXT",
        "texts/ana/x/a.txt",
        "texts/c.txt",
        "texts/c.md",
        "texts/.hidden.txt",
    ):
        write_file(name, "One. Two. Three.")
    write_file("texts/empty.txt", "\n")
    write_file("texts/scan.pdf", make_pdf([]))
    works = list(Folder(path=tmp_path / "texts", max_sentences=2).works("en"))
    names = [(work.id, work.author) for work in works]
    assert names == [("ana/x/a", "ana"), ("c.md", ""), ("c.txt", ""), ("森 鴎外/b", "森 鴎外")]
    assert works[0].sentences == ["One.", "Two."]
    messages = capsys.readouterr().err
    assert "scan.pdf" in messages
    assert "empty.txt" in messages


def test_missing_or_empty_directory_raises_user_error(tmp_path):
    for path, message in ((tmp_path / "absent", "no directory"), (tmp_path, "contains no documents")):
        with pytest.raises(UserError, match=message):
            list(Folder(path=path).works("en"))


def test_pinned_files_are_downloaded_from_base_url(file_server):
    file_server.files["/texts/ana/a%201.txt"] = body = "El niño comió. ¿Dónde está? Él llegó.".encode(
        "cp1252"
    )
    source = Folder(url=f"{file_server.url}/texts", files={"ana/a 1.txt": hashlib.sha256(body).hexdigest()})
    [work] = source.works("es")
    assert (work.id, work.author, len(work.sentences)) == ("ana/a 1", "ana", 3)


def test_encoding_key_applies_to_text_files(write_file, tmp_path):
    write_file("texts/a.txt", "Größe zählt.", "cp850")
    [work] = Folder(path=tmp_path / "texts", encoding="cp850").works("de")
    assert work.sentences == ["Größe zählt."]
