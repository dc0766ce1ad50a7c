"""Read gettext PO catalogues."""

from collections.abc import Iterator

import polib

from mtcorpus.common.errors import UserError
from mtcorpus.formats.bitext import build_bitext
from mtcorpus.formats.document import Bitext, InputFile
from mtcorpus.formats.plain_text import decode_text


def read_po(file: InputFile) -> Bitext:
    declared_encoding = polib.detect_encoding(str(file.path))
    data = file.path.read_bytes()
    text = decode_text(data, file.path, encoding=file.encoding, declared_encoding=declared_encoding)
    try:
        # The line feed prevents polib from interpreting the text as a path.
        catalogue = polib.pofile(text + "\n")
    except (OSError, ValueError) as error:
        raise UserError(f"{file.path} is not a valid PO file: {error}. Correct that line.") from error
    target_lang = catalogue.metadata.get("Language", "").partition("@")[0]
    return build_bitext(_read_pairs(catalogue), catalogue.metadata.get("X-Source-Language"), target_lang)


def _read_pairs(catalogue: polib.POFile) -> Iterator[tuple[str, str]]:
    for entry in catalogue:
        if entry.obsolete:
            continue
        # A fuzzy entry's translation belongs to another source text, and gettext ignores it.
        forms = {} if entry.fuzzy else entry.msgstr_plural or {0: entry.msgstr}
        yield entry.msgid, forms.get(0, "")
        if entry.msgid_plural:
            yield entry.msgid_plural, forms.get(1, "")
