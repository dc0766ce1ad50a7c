"""Read SRT and WebVTT subtitles as running text."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from mtcorpus.common.errors import UserError
from mtcorpus.formats.document import Document, InputFile
from mtcorpus.formats.plain_text import read_document_text
from mtcorpus.text.wrapping import SENTENCE_END, join_lines

#: A longer pause between two cues ends the sentence.
MAX_PAUSE_SECONDS = 5
#: Subtitles in which fewer cues end a sentence are unpunctuated, and each cue is a sentence.
_MIN_PUNCTUATED_SHARE = 0.1

# A translation service that is given the whole file adds spaces, shortens arrows and widens punctuation.
_TIMESTAMP = r"(\d{1,3}(?: ?[:：] ?\d{1,3}){1,2}(?: ?[.,:：，、] ?\d{1,6})?)"
_TIMING_LINE = re.compile(
    rf"(?m)^[ \t]*+{_TIMESTAMP}[ \t]*+(?:[-–—－ ]{{1,4}}[>＞]|→)[ \t]*+{_TIMESTAMP}.*\n?"
)
_TIMING_EXAMPLE = "00:00:01,000 --> 00:00:02,500"
_ARROW = re.compile(r"\d[:.,]\d{1,6} ?-->")
_INLINE_TIMESTAMP = re.compile(r"<\d+:[\d:.]+>")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z][^<>]*>|<\d+:[\d:.]+>|\{(?:\\|[A-Za-z]:)[^{}]*\}")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)? ([^<>]*)>")
_SPEAKER_MARK = re.compile(r"(?:[-‐–](?!\d)|>>)\s*")
_SOUND_DESCRIPTION = re.compile(r"\[[^\[\]]*\]|♪.*")


class _Cue(NamedTuple):
    start_seconds: float
    end_seconds: float
    lines: list[str]


def read_subtitles(file: InputFile) -> Document:
    # Concatenated files have a byte order mark at the start of each part.
    markup = read_document_text(file).replace("\ufeff", "")
    cues = list(_parse_cues(markup))
    if not cues and markup.strip() and not markup.lstrip().startswith("WEBVTT"):
        raise UserError(f"{file.path} has no timing line such as {_TIMING_EXAMPLE}. Check it.")
    if invalid_line := next((line for cue in cues for line in cue.lines if _ARROW.search(line)), None):
        raise UserError(
            f"{file.path} has the timing line {invalid_line[:60]!r}. Write it as {_TIMING_EXAMPLE}."
        )
    punctuated_count = sum(
        any(SENTENCE_END.search(_strip_markup(line)[-8:]) for line in cue.lines) for cue in cues
    )
    is_punctuated = punctuated_count >= _MIN_PUNCTUATED_SHARE * len(cues)
    # Automatic captions, which have word timestamps, scroll: a cue repeats the previous cue's last line.
    is_scrolling = bool(_INLINE_TIMESTAMP.search(markup))
    paragraphs: list[list[str]] = [[]]
    previous_end, previous_text, previous_voice = 0.0, "", ""
    for cue in cues:
        if not is_punctuated or cue.start_seconds - previous_end > MAX_PAUSE_SECONDS:
            paragraphs.append([])
        previous_end = cue.end_seconds
        for line in cue.lines:
            text = _strip_markup(line)
            if not text or (is_scrolling and text == previous_text):
                continue
            voice = match[1] if (match := _VOICE.search(line)) else previous_voice
            speaker_mark = _SPEAKER_MARK.match(text)
            if speaker_mark and text[speaker_mark.end() :][:1].islower() and previous_text[-1:].isalnum():
                speaker_mark = None  # A dash inside a sentence.
            is_sound = _SOUND_DESCRIPTION.fullmatch(text) or _SOUND_DESCRIPTION.fullmatch(previous_text)
            if speaker_mark or is_sound or voice != previous_voice:
                paragraphs.append([])
            paragraphs[-1].append(text[speaker_mark.end() :] if speaker_mark else text)
            previous_text, previous_voice = text, voice
    return Document("\n".join(join_lines("\n".join(lines)) for lines in paragraphs))


def _parse_cues(markup: str) -> Iterator[_Cue]:
    is_webvtt = markup.lstrip().startswith("WEBVTT")
    if not re.search(r"\S *\n *\S", markup):
        markup = markup.replace("\n\n", "\n")  # Double-spaced, as after a paste from a word processor.
    parts = _TIMING_LINE.split(markup)
    for index in range(1, len(parts), 3):
        start, end, payload = parts[index : index + 3]
        if is_webvtt:
            # An empty line ends the cue. Comments and the next cue's identifier follow it.
            payload = f"\n{payload}".partition("\n\n")[0]
        lines = [stripped for line in payload.split("\n") if (stripped := line.strip())]
        if not is_webvtt and index + 3 < len(parts) and payload[:-1].rpartition("\n")[2].strip().isdigit():
            lines.pop()  # The next cue's number.
        if lines:
            yield _Cue(_parse_seconds(start), _parse_seconds(end), lines)


def _parse_seconds(timestamp: str) -> float:
    fields = re.findall(r"\d+", timestamp)
    has_fraction = len(fields) > 3 or re.search("[.,，、]", timestamp)
    fraction = float(f"0.{fields.pop()}") if has_fraction else 0.0
    return fraction + sum(int(field) * 60.0**power for power, field in enumerate(reversed(fields)))


def _strip_markup(line: str) -> str:
    return html.unescape(_MARKUP.sub("", line)).replace("\\N", " ").replace("\\h", " ").strip()
