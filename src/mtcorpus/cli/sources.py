"""`mtcorpus init`, `import` and `extract`."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from mtcorpus.cli.build import print_summary
from mtcorpus.common.command_line import JsonFlag, parse_comma_list, parse_labelled_paths

commands = typer.Typer()


@commands.command("init")
def create_recipe(
    directory: Annotated[Path, typer.Argument(help="Directory for the recipe.")] = Path(),
    source_lang: Annotated[str, typer.Option(help="The language of your texts.")] = "ja",
    target_lang: Annotated[str, typer.Option(help="The language to translate them into.")] = "en",
) -> None:
    """Write a starter recipe, and a directory for your texts."""
    from mtcorpus import scaffold
    from mtcorpus.common import console

    path = scaffold.init(directory, source_lang=source_lang, target_lang=target_lang)
    print(path)
    console.print_note(
        f"Put your texts in {path.parent / 'texts'} and choose engines in the recipe. "
        f"Then run: mtcorpus build {path} --dry-run"
    )


@commands.command("import")
def import_dataset(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE",
            help="A table, WMT XML or bilingual file; with --translation, any file or directory.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="Output directory.")],
    translation: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=PATH", help="A translation of SOURCE, line-aligned or not. Repeatable."),
    ] = None,
    engines: Annotated[
        str | None, typer.Option(help="Columns or systems, as in a,b.  [default: all]")
    ] = None,
    human: Annotated[str | None, typer.Option(help="Human translations among them, as in refA,refB.")] = None,
    source_lang: Annotated[str | None, typer.Option(help="[default: from the file]")] = None,
    target_lang: Annotated[str | None, typer.Option(help="[default: from the file]")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of text files, as in cp1252.  [default: detected]")
    ] = None,
    version: Annotated[str, typer.Option(help="The dataset's version.")] = "1.0.0",
) -> None:
    """Make a dataset from translations that already exist.

    A table needs a `source` column and a column for each engine. `work` and `author` are optional.
    SOURCE and each PATH may be a directory with one file per work, or a quoted pattern: "out/*.deepl.en".
    """
    from mtcorpus.common import console
    from mtcorpus.importing import import_translations

    dataset = import_translations(
        file,
        out,
        translations=parse_labelled_paths("--translation", translation or []),
        engines=parse_comma_list(engines),
        human=parse_comma_list(human) or (),
        source_lang=source_lang,
        target_lang=target_lang,
        encoding=encoding,
        version=version,
    )
    print_summary(dataset)
    console.print_note(f"The dataset is in {dataset.directory}")


@commands.command("extract")
def extract_sentences(
    file: Annotated[Path, typer.Argument(help="A document, subtitle or bilingual file.")],
    lang: Annotated[
        str | None, typer.Option(help="The language; selects a bilingual file's side.  [default: detected]")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="As in cp1252.  [default: detected]")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the sentences of a source file, one per line."""
    from mtcorpus.common import console
    from mtcorpus.formats.registry import read_document

    work = read_document(file, lang, encoding)
    if as_json:
        console.print_json({"title": work.title, "author": work.author, "sentences": list(work.sentences)})
    else:
        console.print_note(
            f"{' / '.join(filter(None, [work.title, work.author]))}: {len(work.sentences):,} sentences"
        )
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            # The locale's encoding, as in a redirect on Windows, would turn other scripts into escapes.
            sys.stdout.reconfigure(encoding="utf-8")
        print(*work.sentences, sep="\n")
