"""A sequence of engines in which each translates the output of the previous one."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field, PlainValidator, ValidationInfo

from mtcorpus.common.errors import UserError
from mtcorpus.engines import ENGINES
from mtcorpus.engines.base import Engine, Translation
from mtcorpus.settings import resolve_component
from mtcorpus.text.languages import Pair, standardise_tag


class Hop(NamedTuple):
    engine: Engine
    to: str


def _parse_hop(table: Any, info: ValidationInfo) -> Hop:
    """Parse an engine table with a `to` key, or an (engine, language) tuple."""
    if isinstance(table, Mapping):
        table = ({key: value for key, value in table.items() if key != "to"}, table.get("to"))
    if not (isinstance(table, tuple) and len(table) == 2 and isinstance(table[1], str)):
        raise ValueError("a hop must be an engine table plus 'to', its target language.")
    engine = resolve_component(ENGINES, table[0], info)
    if not isinstance(engine, Engine):
        raise ValueError(f"a '{engine.type}' engine cannot translate new text, so it cannot be a hop.")
    try:
        return Hop(engine, standardise_tag(table[1]))
    except UserError as error:
        raise ValueError(str(error)) from error


class Chain(Engine):
    """Pivot translation through other languages, such as en→de→en."""

    type: str = "chain"
    hops: list[Annotated[Hop, PlainValidator(_parse_hop)]] = Field(min_length=1)

    def get_route(self, pair: Pair) -> list[tuple[Engine, Pair]]:
        """Return the hops. They may end in `pair.source`, and for a round-trip `pair` in any language."""
        if self.hops[-1].to not in pair and pair.source != pair.target:
            raise UserError(
                f"The chain ends in '{self.hops[-1].to}', but target_lang is '{pair.target}'. "
                f'Set to = "{pair.target}" in its last hop.'
            )
        route, source = [], pair.source
        for engine, target in self.hops:
            hop_engine = engine.model_copy(update={"snapshot": engine.snapshot or self.snapshot})
            if self.outage_threshold is not None and "outage_threshold" not in engine.model_fields_set:
                hop_engine = hop_engine.model_copy(update={"outage_threshold": self.outage_threshold})
            route += hop_engine.get_route(Pair(source, target))
            if (end_lang := route[-1][1].target) != target:
                raise UserError(f"A nested chain ends in '{end_lang}', but its hop has to = \"{target}\".")
            source = target
        return route

    def identity(self) -> dict[str, Any]:
        hops = [engine.identity() | {"to": target} for engine, target in self.hops]
        return {"type": self.type, "hops": hops} | ({"snapshot": self.snapshot} if self.snapshot else {})

    def translate(self, texts: Sequence[str], pair: Pair) -> list[Translation]:
        raise TypeError("A chain is run hop by hop, through the store: use mtcorpus.build.")
