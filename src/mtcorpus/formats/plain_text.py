"""Plain text files: decoding and lines."""

import json
from functools import cache
from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MAX_FILE_BYTES
from mtcorpus.formats.document import InputFile, UnsupportedFormatError
from mtcorpus.formats.limits import MAX_DOCUMENT_BYTES, check_file_size, read_gzip
from mtcorpus.text.languages import get_base_language

#: chardet's confidence is above 0.08 for prose, and below 0.01 for most multi-byte text with an invalid byte,
#: which it reads in a single-byte encoding.
_MIN_CONFIDENCE = 0.02


def decode_text(
    data: bytes,
    location: object,
    lang: str | None = None,
    encoding: str | None = None,
    *,
    declared_encoding: str | None = None,
) -> str:
    """Decode `data` and normalise its line endings. Errors cite `location`.

    Without `encoding`, chardet selects among Unicode and either `declared_encoding` (which an editor
    may have left stale) or the legacy encodings of `lang`.
    """
    encoding = encoding or _detect_encoding(data, location, lang, declared_encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{location}, line {line_number:,}, is not valid {encoding}. Correct it, or save it as UTF-8."
        ) from error
    except (LookupError, UnicodeError) as error:
        raise UserError(f"'{encoding}' is not an encoding. Use a name such as utf-8 or cp1252.") from error
    text = text.removeprefix("\ufeff")
    # A bare carriage return is a line ending only if the file has no line feeds.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def _detect_encoding(data: bytes, location: object, lang: str | None, declared_encoding: str | None) -> str:
    import chardet

    result = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        include_encodings=_list_encodings(get_base_language(lang or ""), declared_encoding),
        compat_names=False,
        no_match_encoding=None,
    )
    if result["encoding"]:
        _check_not_corrupt_utf8(data, location)
        if lang or declared_encoding or result["confidence"] >= _MIN_CONFIDENCE:
            return result["encoding"]
    if (mime_type := result["mime_type"]) not in (None, "text/plain", "application/octet-stream"):
        raise UnsupportedFormatError(f"{location} is not plain text ({mime_type}). Save it as UTF-8 text.")
    raise UserError(
        f"{location} is not text in any encoding{f' of the language {lang!r}' if lang else ''}. "
        "Check the language, specify the encoding (--encoding), or save the file as UTF-8."
    )


def _check_not_corrupt_utf8(data: bytes, location: object) -> None:
    """Refuse UTF-8 with a few invalid bytes: chardet selects a single-byte encoding, which garbles it."""
    text = data.decode(errors="replace")
    invalid_count = text.count("\ufffd") - data.count("\ufffd".encode())
    if 0 < 4 * invalid_count < len(text) - len(text.encode("ascii", errors="ignore")):
        line_number = text.count("\n", 0, text.index("\ufffd")) + 1
        raise UserError(
            f"{location} is UTF-8, but line {line_number:,} has bytes of another encoding. Correct that line."
        )


@cache
def _list_encodings(base_lang: str, declared_encoding: str | None) -> list[str]:
    """Return chardet's candidates. If `base_lang` is unknown to chardet, they cover all languages."""
    from chardet import EncodingEra
    from chardet.registry import REGISTRY, lookup_encoding

    common = [info for info in REGISTRY.values() if info.era == EncodingEra.MODERN_WEB]
    common += [REGISTRY["iso8859-2"], REGISTRY["mac-roman"]]
    # shift_jis_2004 would outrank cp932, and decodes its full-width backslash as the ASCII one.
    legacy = [info for info in common if info.languages and info.name != "shift_jis_2004"]
    declared = [name] if (name := lookup_encoding(declared_encoding or "")) else []
    of_language = [info.name for info in legacy if base_lang in info.languages]
    unicode_names = [info.name for info in common if not info.languages]
    return [*unicode_names, *(declared or of_language or [info.name for info in legacy])]


def read_text(
    path: Path, max_bytes: int = MAX_FILE_BYTES, *, lang: str | None = None, encoding: str | None = None
) -> str:
    """Return the content of the file at `path`, decoded as by `decode_text`."""
    check_file_size(path, max_bytes)
    return decode_text(path.read_bytes(), path, lang, encoding)


def read_json_text(path: Path) -> str:
    """Return the content of a JSON file, which is UTF-8, UTF-16 or UTF-32 by definition."""
    check_file_size(path)
    data = path.read_bytes()
    return decode_text(data, path, encoding=json.detect_encoding(data))


def read_document_text(file: InputFile) -> str:
    return read_text(file.path, MAX_DOCUMENT_BYTES, lang=file.lang, encoding=file.encoding)


def read_lines(path: Path, *, lang: str | None = None, encoding: str | None = None) -> list[str]:
    """Return the lines of a line-aligned file or its `.gz`. U+2028 and form feeds are not line endings."""
    check_file_size(path)
    text = decode_text(read_gzip(path) if path.suffix == ".gz" else path.read_bytes(), path, lang, encoding)
    return text.removesuffix("\n").split("\n") if text else []
