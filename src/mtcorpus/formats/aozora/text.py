"""Split an Aozora Bunko text file into header, legend, body and colophon."""

import re

from mtcorpus.formats.aozora.notation import UNRESOLVED_CHARACTER, strip_notation
from mtcorpus.formats.document import Document

_RULE = r"[^\S\n]*+[-=―─－＝]{10,}+[^\S\n]*+(?![^\n])"
_RULE_LINE = re.compile(rf"\n{_RULE}")
_HEADER = re.compile(rf"\s*+((?:(?!{_RULE})[^\S\n]*+\S[^\n。]{{0,200}}+\n){{1,8}}+)(?=[^\S\n]*\n|{_RULE})")
_DETACHED_AUTHOR = re.compile(r"\n+([^\s。、「］]{2,8}(?:[ 　][^\s。、「］]{1,6})?)\n(?=\n)")
_RULED_BLOCK = re.compile(rf"\s*+{_RULE}\n((?:(?!{_RULE}).*+\n){{1,80}}+){_RULE}")
_LEGEND_WORDS = re.compile(
    r"記号について|表記について|^（例）|^《》|：ルビ|入力者注|の形式で処理", re.MULTILINE
)
_LEGACY_LEGEND = re.compile(rf"\s*+(?:{_RULE}\s*+)?［(?:表記について|収録作品)］\n(?:(?!{_RULE}).++\n)*+")
_COLOPHON = re.compile(
    r"\n=*+(?:［＃本文終わり］|(?:翻訳の)?[底定]本(?:・初出|の親本)?[：:]|底本「"
    r"|入力者注|※[１1]＝底本|青空文庫作成ファイル)"
)
_CREDIT_PATTERNS = {
    "edition": re.compile(r"^(?:翻訳の)?[底定]本(?:・初出|の親本)?(?:[：:]|(?=「))(.+)", re.MULTILINE),
    "typist": re.compile(r"^(?:テキスト)?入力者?[：:](.+)", re.MULTILINE),
    "proofreader": re.compile(r"^(?:テキスト)?校正者?[：:](.+)", re.MULTILINE),
}
_NOTATION_MARKERS = re.compile(r"［＃|[一-鿿々]《[ぁ-んー]+》|青空文庫作成ファイル|\n底本：")

#: Stored in every work's credits and hashed with them: do not reword.
CHANGES = "Ruby, notes, header, legend and colophon removed; gaiji, accents and repeat marks written out."


def has_notation(text: str) -> bool:
    return not text.isascii() and bool(_NOTATION_MARKERS.search(text))


def parse_text_file(text: str) -> Document:
    """Parse a complete text file. Text with neither a legend nor a colophon is assumed to have no header."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text, colophon = split_colophon(text)
    header = _HEADER.match(text + "\n" if len(text) < 2000 else text)
    if not header or not (colophon or skip_legend(text, header.end()) > header.end()):
        return build_document(strip_notation(text[skip_legend(text, 0) :]), [], colophon)
    names, start = header[1].rstrip("\n").split("\n"), header.end()
    if len(names) == 1 and (match := _DETACHED_AUTHOR.match(text, start)):
        names, start = [*names, match[1]], match.end()
    names = [strip_notation(name).strip() for name in names]
    translators = [name for name in names[1:] if name.endswith(("訳", "譯"))]
    title, *other_names = [name for name in names if name not in translators] or names
    body = strip_notation(text[skip_legend(text, start) :])
    author = other_names[-1] if other_names else ""
    return build_document(body, [title, author, "、".join(translators)], colophon)


def split_colophon(text: str) -> tuple[str, str]:
    """Return (body, colophon). A body line can match too, so prefer a match after a blank line or rule."""
    starts = [match.start() for match in _COLOPHON.finditer(text)]
    separated_starts = [
        start
        for start in starts
        if text.startswith("\n［＃", start)
        or text[max(0, start - 40) : start].rpartition("\n")[2].strip("-= 　") == ""
    ]
    start = next(iter(separated_starts or starts), len(text))
    return text[:start], text[start:]


def skip_legend(text: str, start: int) -> int:
    """Return the index after any legends at `start`. A ruled block counts only if it explains notation."""
    while True:
        block = _RULED_BLOCK.match(text, start)
        legend = block if block and _LEGEND_WORDS.search(block[1]) else _LEGACY_LEGEND.match(text, start)
        if not legend:
            return start
        start = legend.end()


def build_document(body: str, names: list[str], colophon: str) -> Document:
    """Combine a plain-text `body`, `names` (title, author, translator; may be shorter) and `colophon`."""
    title, author, translator = [*names, "", "", ""][:3]
    colophon = strip_notation(colophon).strip().lstrip("=")
    matches = {role: pattern.search(colophon) for role, pattern in _CREDIT_PATTERNS.items()}
    credits = {
        "translator": translator.removesuffix("訳"),
        **{role: match[1].strip() for role, match in matches.items() if match},
        "colophon": colophon,
        "changes": CHANGES,
        "unresolved_characters": str(body.count(UNRESOLVED_CHARACTER) or ""),
    }
    text = _RULE_LINE.sub("\n", "\n" + body)
    return Document(text, title, author, {role: value for role, value in credits.items() if value})
