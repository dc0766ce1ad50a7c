"""The progress bar of one engine: throughput, remaining time and cost."""

import threading
import time

from rich.progress import Progress

from mtcorpus.common.console import print_note
from mtcorpus.engines.base import TryAgain
from mtcorpus.translation.budget import format_dollars

#: Time without a translation after which the latest failure is printed.
_STALL_NOTICE_SECONDS = 15.0


class ProgressReporter:
    def __init__(self, progress: Progress, label: str, total: int) -> None:
        self._progress, self._label = progress, label
        self._task_id = progress.add_task(label, total=total, start=False, detail="waiting")
        self._lock = threading.Lock()
        self._name = label
        self._translated_count = self._problem_count = 0
        self._spent = 0.0
        self._started_at = self._last_update_at = time.monotonic()

    def start_hop(self, hop_name: str, total: int) -> None:
        self._name = f"{self._label} {hop_name}".strip()
        self._translated_count = self._problem_count = 0
        self._spent = 0.0
        self._started_at = self._last_update_at = time.monotonic()
        self._progress.reset(self._task_id, total=total, description=self._name, detail="")

    def record_translations(self, translated_count: int, problem_count: int) -> None:
        with self._lock:
            self._translated_count += translated_count
            self._problem_count += problem_count
            self._last_update_at = time.monotonic()
            self._progress.update(self._task_id, advance=translated_count, detail=self._format_detail())

    def show_detail(self, detail: str) -> None:
        self._progress.update(self._task_id, detail=detail)

    def record_cost(self, spent: float) -> None:
        with self._lock:
            self._spent += spent

    def report_stall(self, failure: TryAgain) -> None:
        with self._lock:
            if time.monotonic() + failure.retry_after_seconds - self._last_update_at > _STALL_NOTICE_SECONDS:
                self._last_update_at = time.monotonic() + failure.retry_after_seconds + _STALL_NOTICE_SECONDS
                print_note(f"{self._name}: delayed ({failure}).")

    def print_summary(self) -> None:
        if self._translated_count or self._spent:
            print_note(f"{self._name}: {self._translated_count:,} translated ({self._format_detail()}).")

    def finish_bar(self, *, is_complete: bool) -> None:
        if not is_complete:
            self._progress.update(self._task_id, detail="stopped")
        elif not self._translated_count:
            self._progress.update(self._task_id, visible=False)

    def _format_detail(self) -> str:
        rate = self._translated_count / max(time.monotonic() - self._started_at, 1e-3)
        parts = [f"{rate:,.0f}/s" if rate >= 10 else f"{rate:.1f}/s"]
        if self._spent:
            parts.append(format_dollars(self._spent))
        if self._problem_count:
            parts.append(f"{self._problem_count:,} unusable")
        return ", ".join(parts)
