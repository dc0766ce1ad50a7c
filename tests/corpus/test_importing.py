import pytest

from mtcorpus import UserError, import_translations, init, load_recipe, plan


@pytest.fixture
def table_path(tmp_path):
    rows = [
        f"s-{day};雨が{day}日降った。;It rained for {day} days.;Rain for {day} days.;"
        f"{day} wet days.;0.{day};w{day % 6}"
        for day in range(30)
    ]
    path = tmp_path / "私の 表.csv"
    path.write_text("\n".join(["key;Source;DeepL;google;reference;score;work", *rows]), encoding="cp932")
    return path


def get_engine_kinds(dataset):
    return {label: engine.kind for label, engine in dataset.manifest.engines.items()}


def test_import_selects_text_columns_by_default(table_path, tmp_path):
    dataset = import_translations(table_path, tmp_path / "out")
    assert dataset.pair == ("ja", "en")
    assert get_engine_kinds(dataset) == {"DeepL": "machine", "google": "machine", "reference": "unverified"}
    rows = {row["source"]: (row["DeepL"], row["work"]) for row in dataset.parallel().to_pylist()}
    assert rows == {
        f"雨が{index}日降った。": (f"It rained for {index} days.", f"w{index % 6}") for index in range(30)
    }


def test_engines_and_human_parameters_select_columns(table_path, tmp_path):
    dataset = import_translations(table_path, tmp_path / "out", engines=["deepl"], human=["reference"])
    assert get_engine_kinds(dataset) == {"DeepL": "machine", "reference": "human"}
    with pytest.raises(UserError, match="Did you mean 'google'"):
        import_translations(table_path, tmp_path / "other", engines=["gogle"])


def test_table_without_translations_is_rejected(tmp_path):
    (tmp_path / "t.csv").write_text("source,score\nOne.,1\n")
    with pytest.raises(UserError, match="contains no translations"):
        import_translations(tmp_path / "t.csv", tmp_path / "out")


def test_changed_rows_need_a_new_version(table_path, tmp_path):
    import_translations(table_path, tmp_path / "out")
    with pytest.raises(UserError, match="--version"):
        import_translations(table_path, tmp_path / "out", engines=["DeepL"])
    assert import_translations(table_path, tmp_path / "out", engines=["DeepL"], version="2").version == "2"


def test_the_command_imports_wmt_xml(command, shared, tmp_path):
    [xml] = (shared / "mirror").rglob("wmttest2022.ja-en.all.xml")
    process = command("mtcorpus", "import", xml, "--out", tmp_path / "out", "--engines", "Online-A,refA")
    assert "ja to en" in process.stdout
    assert "321 works, 2 engines" in process.stdout


def test_init_writes_a_valid_recipe(tmp_path):
    path = init(tmp_path / 'my "corpus"', source_lang="Spanish", target_lang="en_GB")
    assert (load_recipe(path).name, load_recipe(path).pair) == ("my-corpus", ("es", "en-GB"))
    (path.parent / "texts" / "a.txt").write_text("Uno. Dos.")
    assert plan(path).sentences == 2
    with pytest.raises(UserError, match="already exists"):
        init(path.parent)
