"""The `wmt` source: test sets in the XML format that WMT has used since 2021."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from mtcorpus.common.errors import UserError
from mtcorpus.common.omissions import record_omission
from mtcorpus.formats.document import Work
from mtcorpus.formats.limits import check_file_size
from mtcorpus.formats.location import RequiredLocation
from mtcorpus.formats.xml import parse_xml
from mtcorpus.sources.base import Source
from mtcorpus.text.languages import Pair, get_base_language, standardise_tag


class Wmt(Source, RequiredLocation):
    """One work per document. Translations are named by system, and references `refA`, `refB` and so on."""

    def works(self, lang: str) -> Iterator[Work]:
        pair, works = self.read_test_set()
        if get_base_language(pair.source) != get_base_language(lang):
            raise UserError(f"The source text of {self.path_or_url} is in '{pair.source}', not '{lang}'.")
        return iter(works)

    def read_test_set(self) -> tuple[Pair, list[Work]]:
        """Return the language pair and works, except test suites and collections that lack a system."""
        documents = []
        for document in self._parse_xml().iter("doc"):
            if document.get("testsuite"):
                record_omission(document.get("id", ""), "part of a test suite")
            else:
                documents.append(document)
        if not documents or any(document.find("src") is None for document in documents):
            raise UserError(f"{self.path_or_url} is not WMT XML, in which every <doc> has a <src>.")
        collections: dict[str, list[Work]] = {}
        for number, document in enumerate(documents, 1):
            collection = document.getparent().get("id", "") if document.getparent() is not None else ""
            collections.setdefault(collection, []).append(_parse_work(document, number))
        systems = {
            key: {name for work in works for name in work.translations} for key, works in collections.items()
        }
        required = systems.get("general", max(systems.values(), key=len))
        pair = Pair(self._get_language(documents, "src"), self._get_language(documents, "hyp", "ref"))
        for work in (
            work for key in collections if not systems[key] >= required for work in collections[key]
        ):
            record_omission(work.id, "its collection lacks some systems")
        return pair, [work for key in collections if systems[key] >= required for work in collections[key]]

    def _parse_xml(self) -> Any:
        check_file_size(path := self.fetch_file())
        return parse_xml(path.read_bytes(), self.path_or_url)

    def _get_language(self, documents: list[Any], *tags: str) -> str:
        codes = {element.get("lang") for document in documents for element in document.iterchildren(*tags)}
        languages = {standardise_tag(code) for code in codes if code}
        if len(languages) > 1:
            raise UserError(
                f"{self.path_or_url} mixes the languages {', '.join(sorted(languages))}. "
                "Use the file of one language pair."
            )
        return languages.pop() if languages else "und"


def _parse_work(document: Any, number: int) -> Work:
    source = _parse_segments(document.find("src"))
    translations = {}
    for element in document.iterchildren("hyp", "ref"):
        name = element.get("system", "hyp") if element.tag == "hyp" else f"ref{element.get('translator', '')}"
        if segments := _parse_segments(element):
            translations[name] = [segments.get(key, "") for key in source]
    credits = {key: document.get(key) for key in ("domain", "origlang") if document.get(key)}
    return Work(
        document.get("id", str(number)), list(source.values()), translations=translations, credits=credits
    )


def _parse_segments(element: Any) -> dict[tuple[str, int], str]:
    """Map (segment id, occurrence) to text. Some files restart the ids in each paragraph."""
    occurrences: Counter[str] = Counter()
    segments = {}
    for segment in element.iter("seg"):
        key = segment.get("id", "")
        occurrences[key] += 1
        segments[key, occurrences[key]] = "".join(segment.itertext()) if len(segment) else segment.text or ""
    return segments
