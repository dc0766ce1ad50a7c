"""Convert Aozora Bunko notation to plain text, with one regex pass per construct."""

import re
import unicodedata

#: The geta mark, the conventional substitute for a character that cannot be represented.
UNRESOLVED_CHARACTER = "〓"

_MAX_NOTE_DEPTH = 8

# A note body may contain plain brackets and unbalanced quotes, but no nested note.
_NOTE_BODY = r"(?:[^［］「\n]++|「[^「」＃\n]{0,20}」|「|［(?!＃)[^［］\n]*+］)*+|[^［］\n]*+"
_NOTE = re.compile(rf"［(?<!※［)[＃＊※]({_NOTE_BODY})］")
# Old files omit the ＃, or have a few characters between the ※ and its note.
_GAIJI = re.compile(rf"※(?:［(?:＃|(?=「))|([^※［］\n]{{1,20}})［＃(?=「?※」?は))({_NOTE_BODY})］")
_JIS_CODE = re.compile(r"(?<![\d-])([12])-(\d\d?)-(\d\d?)(?:、|$)")
_UNICODE_CODE = re.compile(r"U\+([0-9A-Fa-f]{4,6})(?:、|$)")
_WARICHU = re.compile(
    r"［＃(?:ここから)?割り注］((?:[^［\n]++|［(?!＃(?:ここから|ここで)?割り注))*+)［＃(?:ここで)?割り注終わり］"
)
_RUBY = re.compile(r"《[^《》\n]*+》")
_RUBY_BAR = re.compile(r"｜(?=[^｜《\n]*+《)")
_KUNOJITEN = re.compile(r"／([″゛]?)＼")
_KATAKANA_WORD = re.compile(r"(?<![ァ-ヶー])[ァ-ヶー]{2,5}\Z")
_REPEAT_UNIT = re.compile(r"[ぁ-ん][らろるくたかさ]り\Z|(?:[ぁ-ゖァ-ヺー一-鿿々ゝゞ][ゃゅょャュョ]?){1,2}\Z")

_ACCENTED_LETTERS = {
    letter + symbol: unicodedata.normalize("NFC", letter + combining_mark)
    for symbol, combining_mark, letters in [
        ("`", "\u0300", "aeiou"),
        ("'", "\u0301", "aeiouy"),
        ("^", "\u0302", "aeiou"),
        ("~", "\u0303", "ano"),
        ("_", "\u0304", "aeiou"),
        (":", "\u0308", "aeiouy"),
        ("&", "\u030a", "a"),
        (",", "\u0327", "c"),
    ]
    for letter in letters + letters.upper()
} | {"ae&": "æ", "AE&": "Æ", "oe&": "œ", "OE&": "Œ", "s&": "ß", "o/": "ø", "O/": "Ø", "!@": "¡", "?@": "¿"}
# A word-final comma is punctuation, not a cedilla.
_ACCENT = re.compile("|".join(re.escape(key) + r"(?=\w)" * key.endswith(",") for key in _ACCENTED_LETTERS))
_ACCENT_SPAN = re.compile(r"〔([^〔〕]*+)〕")

# A gaiji can resolve to a notation symbol. A Unicode noncharacter replaces it until the last pass.
_PLACEHOLDERS = {symbol: chr(0xFDD0 + offset) for offset, symbol in enumerate("《》｜［］＃※〔〕／＼")}


def strip_notation(text: str, *, has_ruby: bool = True) -> str:
    """Remove notes and (if `has_ruby`) ruby from `text`, and resolve gaiji, accents and repeat marks."""
    text = _WARICHU.sub(_replace_warichu, text)
    for _ in range(_MAX_NOTE_DEPTH):
        text, gaiji_count = _GAIJI.subn(_replace_gaiji, text)
        text, note_count = _NOTE.subn(_replace_note, text)
        if not gaiji_count + note_count or "［" not in text:
            break
    if "［" not in text:
        text = text.replace("］", "")  # Duplicate closing bracket of a note.
    if has_ruby:
        text = _RUBY.sub("", _RUBY_BAR.sub("", text))
    text = _KUNOJITEN.sub(_expand_kunojiten, text)
    text = _ACCENT_SPAN.sub(_replace_accents, text)
    for symbol, placeholder in _PLACEHOLDERS.items():
        text = text.replace(placeholder, symbol)
    return text


def _replace_warichu(match: re.Match[str]) -> str:
    """Parenthesise a warichu (inline aside), unless it is already bracketed."""
    aside = match[1].replace("［＃改行］", "")
    delimiters = match.string[match.start() - 1 : match.start()] + match.string[match.end() : match.end() + 1]
    bracket_pairs = ("（）", "〔〕", "〈〉")
    return aside if delimiters in bracket_pairs or aside[:1] + aside[-1:] in bracket_pairs else f"（{aside}）"


def _replace_note(match: re.Match[str]) -> str:
    """Delete a note, or replace it with a line feed if it marks an inline heading."""
    is_heading = match[1].endswith(("見出し", "見出し終わり"))
    return "\n" if is_heading and ("同行" in match[1] or "窓" in match[1]) else ""


def _replace_gaiji(match: re.Match[str]) -> str:
    character = _decode_character_code(match[2]) or UNRESOLVED_CHARACTER
    return _PLACEHOLDERS.get(character, character) + (match[1] or "")


def _decode_character_code(description: str) -> str:
    if code := _UNICODE_CODE.search(description):
        code_point = int(code[1], 16)
        return chr(code_point) if 0xA0 <= code_point < 0xD800 or 0xE000 <= code_point <= 0x10FFFF else ""
    if code := _JIS_CODE.search(description):
        plane, row, cell = map(int, code.groups())
        try:
            return bytes([0x8F] * (plane - 1) + [row + 0xA0, cell + 0xA0]).decode("euc_jis_2004")
        except ValueError:
            return ""
    return ""


def _expand_kunojiten(match: re.Match[str]) -> str:
    """Expand a repeat mark. Its length is unspecified: assume two syllables or a recognisable short word."""
    context = match.string[max(0, match.start() - 6) : match.start()]
    repeated = _KATAKANA_WORD.search(context) or _REPEAT_UNIT.search(context)
    if not repeated:
        return "〴〵" if match[1] else "〳〵"
    voiced = unicodedata.normalize("NFC", repeated[0][0] + "\u3099")
    return voiced + repeated[0][1:] if match[1] and len(voiced) == 1 else repeated[0]


def _replace_accents(match: re.Match[str]) -> str:
    """Resolve the accents in 〔…〕. A span without accents is literal text and keeps its brackets."""
    text, count = _ACCENT.subn(lambda accent: _ACCENTED_LETTERS[accent[0]], match[1])
    return text if count else match[0]
