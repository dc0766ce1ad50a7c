"""`identify` and `audit` read every format as they read plain text."""

import pytest
from support.documents import BILINGUAL_WRITERS, DOCUMENT_WRITERS

from mtbench import audit_files
from mtbench.identify.inputs import read_files

SENTENCES = [f"The ferry number {index} left the island at dawn with fish on board." for index in range(5)]
PAIRS = [(text, f"Die Fähre {index} verließ die Insel am Morgen.") for index, text in enumerate(SENTENCES)]
RECIPE = 'name = "a"\nsource_lang = "de"\ntarget_lang = "en"\n[engines.a]\ntype = "recorded"\n'


@pytest.mark.parametrize("name", DOCUMENT_WRITERS | BILINGUAL_WRITERS)
def test_every_format_yields_the_translation_only(tmp_path, name):
    content = (
        BILINGUAL_WRITERS[name](PAIRS) if name in BILINGUAL_WRITERS else DOCUMENT_WRITERS[name](SENTENCES)
    )
    path, source_path, recipe_path = tmp_path / name, tmp_path / "source.tmx", tmp_path / "recipe.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    source_path.write_text(BILINGUAL_WRITERS["memory.tmx"](PAIRS), "utf-8")
    recipe_path.write_text(RECIPE, "utf-8")
    assert [text.sentences for text in read_files([path], "en", None)] == [SENTENCES]
    audit = audit_files(recipe_path, source_path, path)
    assert (audit.segments, audit.words) == (5, len(" ".join(SENTENCES).split()))


def test_identify_reads_a_text_in_another_script(tmp_path):
    (path := tmp_path / "a.txt").write_text("雨が降った。", "utf-8")
    assert [text.sentences for text in read_files([path], "en", None)] == [["雨が降った。"]]
