"""Detection of outages in which a service responds, but with errors, blanks or a notice for every text."""

import threading
import time
from collections import OrderedDict
from collections.abc import Mapping
from typing import NoReturn, Protocol

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Translation

#: Number of distinct recent replies that a new reply is compared with.
_HISTORY_SIZE = 2000
#: Sources shorter than this, such as interjections, often have the same translation.
_MIN_SENTENCE_BYTES = 24
#: Number of sources of any length with one reply at which the engine is probed.
_PROBE_REPEAT_COUNT = 5
#: A shorter reply may be a correct translation of the probe text.
_MIN_NOTICE_CHARACTERS = 7


class OutageError(UserError):
    """The engine's responses show an outage."""


class ResultSink(Protocol):
    def write_results(self, results: Mapping[str, Translation]) -> None: ...

    def delete_results(self, sources: list[str]) -> None: ...


def is_failure(result: Translation) -> bool:
    """Return True if `result` has no text, unless reasoning used up `max_tokens`."""
    return not result.text.strip() and result.problem != "truncated"


def _strip_punctuation(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _is_refused_fragment(source: str, result: Translation) -> bool:
    """A healthy model answers chapter numbers, like the probe text, with one request for more text."""
    return result.problem == "refused" and len(_strip_punctuation(source).encode()) < _MIN_SENTENCE_BYTES


class OutageDetector:
    """Writes results to `sink`, and raises OutageError after `threshold` consecutive suspect results.

    A failure or a repeated reply is suspect. It is withheld until a request sent after it returns a new
    translation, so an outage, a kill or Ctrl-C leaves its text untranslated. `threshold` 0 withholds nothing.
    """

    def __init__(self, sink: ResultSink, threshold: int) -> None:
        self._sink, self._threshold = sink, threshold
        self._lock = threading.Lock()
        self._sources_by_reply: OrderedDict[str, list[str]] = OrderedDict()
        #: By source: the result, and the monotonic time of its receipt.
        self._withheld: dict[str, tuple[Translation, float]] = {}
        self._run_length = 0
        self._notices: set[str] = set()
        self._outage_message = ""

    @property
    def is_enabled(self) -> bool:
        return self._threshold > 0

    def record_results(
        self, results: Mapping[str, Translation], sent_at: float, *, reason: str = "", is_counted: bool = True
    ) -> list[str]:
        """Write or withhold `results`, by source. Return the repeated replies to compare with a probe's.

        Args:
            results: The results of one request.
            sent_at: Monotonic time at which the request was sent.
            reason: The service's error message, if `results` are rejections.
            is_counted: False if the failures are known to be isolated, and so do not extend the run.
        """
        if not self.is_enabled:
            self._sink.write_results(results)
            return []
        accepted, repeated_replies, has_new_translation = {}, [], False
        with self._lock:
            for source, result in results.items():
                if result.text in self._notices:
                    continue
                if is_failure(result) and _strip_punctuation(source):
                    self._withhold_result(source, result, is_counted, reason)
                elif not _is_refused_fragment(source, result) and self._is_repeated(source, result.text):
                    self._withhold_result(source, result, True, reason)
                    repeated_replies += self._check_repeated_reply(result)
                else:
                    accepted[source] = result
                    if result.text and not result.problem:
                        self._run_length, has_new_translation = 0, True
            if has_new_translation and not self._outage_message:
                released = [source for source, entry in self._withheld.items() if entry[1] < sent_at]
                accepted |= {source: self._withheld.pop(source)[0] for source in released}
            self._sink.write_results(accepted)
            if self._outage_message:
                self._raise_outage()
        return repeated_replies

    def report_notice(self, reply: str) -> NoReturn:
        """Raise OutageError, because the engine returned `reply` for the probe text too."""
        with self._lock:
            self._mark_notice(reply)
            self._raise_outage()

    def flush_results(self) -> None:
        """Write the withheld results. Called when all texts have a result and no outage was detected."""
        with self._lock:
            self._sink.write_results({source: entry[0] for source, entry in self._withheld.items()})
            self._withheld.clear()

    def _is_repeated(self, source: str, reply: str) -> bool:
        if not reply:
            return False
        if (sources := self._sources_by_reply.get(reply)) is None:
            self._sources_by_reply[reply] = [source]
            if len(self._sources_by_reply) > _HISTORY_SIZE:
                self._sources_by_reply.popitem(last=False)
            return False
        self._sources_by_reply.move_to_end(reply)
        sources.append(source)
        return _strip_punctuation(source) not in (_strip_punctuation(sources[0]), "")

    def _withhold_result(self, source: str, result: Translation, is_counted: bool, reason: str) -> None:
        self._withheld[source] = result, time.monotonic()
        self._run_length += is_counted
        if self._run_length < self._threshold:
            return
        if len(self._sources_by_reply.get(result.text, ())) >= self._threshold:
            self._mark_notice(result.text)
        elif is_failure(result) and not self._outage_message:
            cause = reason or f"the last response was {result.problem or 'blank'}"
            self._outage_message = f"It failed on {self._run_length} texts in a row ({cause})."

    def _check_repeated_reply(self, result: Translation) -> list[str]:
        """Mark the reply as a notice if many sentences share it. Return it if a probe should decide."""
        sources = self._sources_by_reply[result.text]
        # The slice keeps the time per result constant.
        recent_sources = set(map(_strip_punctuation, sources[-2 * self._threshold :]))
        sentence_count = sum(len(source.encode()) >= _MIN_SENTENCE_BYTES for source in recent_sources)
        # A model may refuse many sentences with one phrase, which the filters drop.
        if sentence_count >= self._threshold and not result.problem:
            self._mark_notice(result.text)
        is_unusual = sentence_count >= 2 and len(self._sources_by_reply) > 1
        needs_probe = is_unusual or len(sources) == _PROBE_REPEAT_COUNT
        return [result.text] if needs_probe and len(result.text) >= _MIN_NOTICE_CHARACTERS else []

    def _mark_notice(self, reply: str) -> None:
        self._notices.add(reply)
        self._outage_message = f"It returned {reply[:100]!r} for different texts."

    def _raise_outage(self) -> NoReturn:
        # The first occurrence of a notice looked like a translation, and was written.
        for notice in self._notices:
            self._sink.delete_results(self._sources_by_reply.pop(notice, []))
        raise OutageError(
            f"{self._outage_message} This looks like an outage, so these responses are not stored. "
            "Check the service and its quota. If the texts are the cause, set outage_threshold = 0."
        )
