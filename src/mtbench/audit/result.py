"""The result of an audit and its textual summary. Dataclass field names are keys of the JSON output."""

import datetime
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from mtbench.audit.records import EditLevel, EngineEvidence, Passage, classify_edit_rate

Outcome = Literal["named", "machine_like", "no_sign", "too_little_text", "too_few_engines", "unrelated"]

MIN_WORDS = 200


@dataclass(frozen=True)
class Audit:
    """The result of an audit.

    Attributes:
        suspect: Name of the audited translation.
        lang: Language tag of the translation.
        outcome: `named`, `machine_like`, `no_sign`, `too_little_text`, `too_few_engines` or `unrelated`.
        words: Number of words compared.
        segments: Number of lines in the translation.
        engines: Evidence per engine: named engines by edit rate, then the rest by descending weight.
        passages: Passages that match a named engine, in reading order.
        edit_level: `raw`, `light` or `heavy`, relative to the engine in `verdict`. None without a verdict.
        identical_share: Fraction of sentences with the same words as that engine's. None without a verdict.
        edit_rate: Word edits per word, relative to that engine. None without a verdict.
        sentences: Every compared sentence beside that engine's, in reading order.
        source_lang: Language tag of the source, or None if it is unknown.
        inputs: Name of each input by role: `source`, `translation` or `corpus`.
        engine_versions: The origin or settings of each engine's output, by label.
        date: The day of the audit, in ISO 8601 format.
    """

    suspect: str
    lang: str
    outcome: Outcome
    words: int
    segments: int
    engines: list[EngineEvidence] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    edit_level: EditLevel | None = None
    identical_share: float | None = None
    edit_rate: float | None = None
    sentences: list[Passage] = field(default_factory=list)
    source_lang: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    engine_versions: dict[str, str] = field(default_factory=dict)
    date: str = field(default_factory=lambda: datetime.date.today().isoformat())

    @property
    def verdict(self) -> str | None:
        """The label of the named engine with the lowest edit rate, or None."""
        return self.engines[0].engine if self.outcome == "named" else None

    @property
    def summary(self) -> str:
        """A plain-language statement of the outcome."""
        if self.verdict is not None:
            return self._describe_verdict()
        labels = ", ".join(sorted(evidence.engine for evidence in self.engines))
        return {
            "machine_like": f"Machine-like, but no engine is named: {self.suspect} is closer to machine "
            f"output than independent translations are, yet cannot be traced to any candidate ({labels}).",
            "no_sign": f"No engine is named: {self.suspect} follows no candidate ({labels}) closely "
            "enough to rule out independent work.",
            "too_little_text": f"No verdict: there are {self.words} words to compare, and an audit needs "
            f"{MIN_WORDS}.",
            "too_few_engines": "No verdict: an audit needs at least one engine's translation of the source.",
            "unrelated": f"No verdict: {self.suspect} shares almost no wording with any engine. Check that "
            "it translates this source, and into the engines' language.",
        }[self.outcome]

    @property
    def caution(self) -> str:
        """The limitations of the outcome. Always report it together with `summary`."""
        if not self.engines:
            return ""
        if self.outcome == "named":
            text = (
                "This is evidence, not proof. A quotation, a shared translation memory, or an engine that "
                "was trained on this translation leaves the same trace. Read the passages, and ask the "
                "translator."
            )
        elif self.outcome == "machine_like":
            text = (
                "This is not proof, and is weaker evidence than a named engine. An engine that was not "
                "compared, heavy editing or a very literal translator can cause it. Add candidates before "
                "you raise it with the translator."
            )
        else:
            text = (
                "This does not show that a person translated it: another engine, another version of one, "
                "heavy editing or a few copied sentences can go unseen."
            )
        if self.edit_level != "raw" and not self.engines[0].rival_count:
            text += (
                " With one distinct candidate, wording that all engines share cannot be discounted, so most "
                "heavy editing goes unseen and a similar engine is hard to rule out."
            )
        if untested := ", ".join(evidence.engine for evidence in self.engines if not evidence.is_testable):
            text += f" Not tested, as too short or not a distinct translation of this source: {untested}."
        return text

    def _describe_verdict(self) -> str:
        nearest = self.engines[0]
        text = {
            "raw": f"Raw machine output: {self.suspect} is a copy of {nearest.engine}.",
            "light": f"Lightly edited machine output: {self.suspect} follows {nearest.engine}, or an engine "
            "much like it.",
            "heavy": f"Heavily edited or partly copied machine output: parts of {self.suspect} follow "
            f"{nearest.engine}, or an engine much like it.",
        }[classify_edit_rate(nearest.edit_rate)]
        text += (
            f" Of {len(self.sentences):,} compared sentences, {nearest.identical_share:.0%} are identical, "
            f"and the edit rate is {nearest.edit_rate:.0%}."
        )
        others = [evidence.engine for evidence in self.engines[1:] if evidence.is_named]
        if duplicates := [label for label in others if label in nearest.alike]:
            text += f" Nearly the same output comes from {', '.join(duplicates)}."
        if distinct := [label for label in others if label not in nearest.alike]:
            text += f" Parts also follow {', '.join(distinct)}."
        return text

    def to_json(self) -> dict[str, Any]:
        """Return the JSON-serialisable dictionary that `mtbench audit --json` prints."""
        return {"verdict": self.verdict, "summary": self.summary, "caution": self.caution, **asdict(self)}

    def write_html(self, path: str | Path) -> None:
        """Write a self-contained HTML report with every sentence and its word-level diff.

        Args:
            path: Path of the output file.

        Raises:
            UserError: `path` is not writable, or is a file that mtbench did not generate.
        """
        from mtbench.audit.report import build_template_values
        from mtbench.reports.page import write_page

        passages = [*self.sentences, *(item for item in self.passages if item.engine != self.verdict)]
        values = build_template_values(passages, self.source_lang, self.lang)
        write_page(Path(path), "audit.html", audit=self, **values)
