"""`mtbench audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mtcorpus.common.command_line import (
    BudgetOption,
    JsonFlag,
    TrustFlag,
    ask_to_confirm,
    parse_comma_list,
    parse_labelled_paths,
)
from mtcorpus.common.errors import UserError

if TYPE_CHECKING:
    from mtbench.audit.result import Audit

MAX_PRINTED_PASSAGES = 3

commands = typer.Typer()


@commands.command("audit")
def run_audit(
    corpus: Annotated[
        str | None,
        typer.Argument(metavar="[CORPUS]", help="With --suspect, a corpus; with --translation, a recipe."),
    ] = None,
    source: Annotated[
        Path | None, typer.Option(help="The source file. Optional if --translation is bilingual.")
    ] = None,
    translation: Annotated[Path | None, typer.Option(help="The translation to audit.")] = None,
    candidate: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=PATH", help="An engine's translation of the source. Repeatable."),
    ] = None,
    engine: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TYPE[:MODEL]", help="An engine to send the source to, as in deepl. Repeatable."
        ),
    ] = None,
    source_lang: Annotated[str | None, typer.Option(help="[default: detected]")] = None,
    target_lang: Annotated[str | None, typer.Option(help="[default: detected]")] = None,
    suspect: Annotated[
        str | None, typer.Option(metavar="NAME", help="Label of the translation in CORPUS to audit.")
    ] = None,
    engines: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="Labels in CORPUS to compare with.")
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Write an HTML report with every sentence.")] = None,
    budget: BudgetOption = None,
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Check whether a translation is an engine's output, raw or edited.

    For files, give --source, --translation, and one or more of --candidate and --engine.
    For a translation in a corpus, give CORPUS and --suspect.
    """
    from mtbench.audit.inputs import audit_corpus, audit_files, audit_translation
    from mtcorpus import RunOptions
    from mtcorpus.common import console

    if html:
        from mtbench.reports.page import check_page_path

        check_page_path(html)
    options = RunOptions(budget=budget, trust=trust, confirm=ask_to_confirm)
    align_source = bool(html or as_json)  # The terminal shows no source text.
    if corpus and (candidate or engine or source_lang or target_lang):
        raise UserError(
            f"'{corpus}' is read as a corpus or recipe, which sets the engines and languages. Remove it, or "
            "remove --candidate, --engine, --source-lang and --target-lang."
        )
    if engines and not corpus:
        raise UserError(
            "--engines selects labels of a corpus or recipe. To run an engine, use --engine TYPE."
        )
    if corpus and suspect and not (source or translation):
        result = audit_corpus(corpus, suspect, engines=parse_comma_list(engines))
    elif suspect or not translation:
        raise UserError(
            "Give either --suspect NAME with a CORPUS, or --source FILE --translation FILE "
            "--candidate LABEL=PATH."
        )
    elif corpus:
        result = audit_files(
            corpus,
            source,
            translation,
            engines=parse_comma_list(engines),
            options=options,
            align_source=align_source,
        )
    else:
        result = audit_translation(
            translation,
            source=source,
            candidates=parse_labelled_paths("--candidate", candidate or []),
            engines=engine or (),
            source_lang=source_lang,
            target_lang=target_lang,
            options=options,
            align_source=align_source,
        )
    if html:  # Write before printing: a closed pipe, as with `head`, ends the command.
        result.write_html(html)
        console.print_note(f"Wrote {html}")
    if as_json:
        console.print_json(result.to_json())
    else:
        _print_audit(result)
    if result.sentences and not (as_json or html):
        console.print_note(f"For all {len(result.sentences):,} sentences, add --html FILE or --json.")


def _print_audit(result: "Audit") -> None:
    from rich.text import Text

    from mtcorpus.common.console import print_table, stdout

    stdout.print(result.summary, style="bold", soft_wrap=True)
    if not result.engines:
        return
    stdout.print(result.caution, end="\n\n", soft_wrap=True)
    print_table(
        ["Engine", "Weight", "Identical", "Edit rate", "Unique phrases", "Found", "Rivals"],
        [
            [
                evidence.engine,
                f"{evidence.weight:+.1f}" if evidence.is_testable else "not tested",
                f"{evidence.identical_share:.0%}",
                f"{evidence.edit_rate:.0%}",
                f"{evidence.own_phrases:,}",
                f"{evidence.match_rate:.0%}",
                f"{evidence.usual_share:.0%}" if evidence.rival_count else "none",
            ]
            for evidence in result.engines
        ],
    )
    stdout.print("An engine is named only if its weight is above zero.", style="dim")
    if result.passages:
        stdout.print("\nThe strongest passages, with the engine's unique phrases in [[ ]]", style="bold")
    for passage in sorted(result.passages, key=lambda passage: -passage.weight)[:MAX_PRINTED_PASSAGES]:
        parts = ((f"[[{text}]]", "yellow") if marked else text for text, marked in passage.split_at_marks())
        stdout.print(Text.assemble((f"\nSegment {passage.segment}: ", "bold"), *parts), soft_wrap=True)
        stdout.print(f"{passage.engine}: {passage.engine_text}", style="dim", soft_wrap=True)
