import sys

import pytest
from support.translating import translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.command import Command
from mtcorpus.recipe import parse_recipe

pytestmark = pytest.mark.usefixtures("cache")


def make_script_engine(directory, body):
    directory.mkdir(exist_ok=True)
    (directory / "mt.py").write_text(f"import sys\nfor line in sys.stdin:\n    {body}\n")
    recipe = {
        "name": "x",
        "source_lang": "ja",
        "target_lang": "en",
        "sources": [{"type": "folder", "path": "."}],
        "engines": {"engine": {"type": "command", "command": [sys.executable, "-S", "mt.py", "{target}"]}},
    }
    return parse_recipe(recipe, directory).engines["engine"]


def test_command_runs_in_recipe_directory_with_utf8_io(tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    engine = make_script_engine(tmp_path / "私の recipe", "print(sys.argv[1], line.strip())")
    translations = translate_and_read(engine, ["猫", "two\nlines\u2028here", "$(date)"], trust=True)
    assert [translation.text for translation in translations] == ["en 猫", "en two lines here", "en $(date)"]


def test_command_requires_consent(tmp_path):
    engine = make_script_engine(tmp_path, "open('ran', 'w'); print('x')")
    for options in ({}, {"confirm": lambda question: False}):
        with pytest.raises(UserError, match=r"wants to run the command .*mt\.py.*--trust"):
            translate_and_read(engine, ["猫"], **options)
    assert not (tmp_path / "ran").exists()
    translate_and_read(engine, ["猫"], confirm=lambda question: "mt.py" in question)
    assert translate_and_read(engine, ["猫"])[0].text == "x"


@pytest.mark.parametrize("faulty_statement", ["print('a\\nb')", "None", "sys.exit(3)"])
def test_only_the_failing_line_is_rejected(tmp_path, faulty_statement):
    engine = make_script_engine(
        tmp_path, f"{faulty_statement} if 'bad' in line else print(line.upper(), end='')"
    )
    translations = translate_and_read(engine, ["one", "bad", "two", "six"], trust=True)
    assert [translation.problem or translation.text for translation in translations] == [
        "ONE",
        "rejected",
        "TWO",
        "SIX",
    ]


def test_failing_or_missing_program_raises_user_error(tmp_path):
    with pytest.raises(UserError, match=r"fails on any text.*no model here"):
        translate_and_read(
            make_script_engine(tmp_path, "sys.exit('no model here')"), ["猫", "犬"], trust=True
        )
    with pytest.raises(UserError, match="not an executable"):
        translate_and_read(Command(command="no-such-program --fast"), ["猫"], trust=True)


def test_identity_depends_on_script_and_omits_arguments(tmp_path):
    first, identical, modified = (
        make_script_engine(tmp_path / name, body) for name, body in ["a1", "b1", "c2"]
    )
    assert first.identity() == identical.identity() != modified.identity()
    assert "hunter2" not in str(Command(command="/opt/hunter2/mt --key hunter2").identity())
