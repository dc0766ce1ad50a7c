"""docs/api.md matches the docstrings."""

import runpy
from pathlib import Path

GENERATOR = runpy.run_path(str(Path(__file__).parent.parent / "tools" / "write_api_reference.py"))


def test_api_reference_is_up_to_date():
    actual = GENERATOR["REFERENCE_PATH"].read_text(encoding="utf-8")
    assert actual == GENERATOR["format_reference"](), "Run: python tools/write_api_reference.py"


def test_every_public_name_has_a_docstring():
    undocumented_paths = [
        public_object.path
        for package_name in GENERATOR["PACKAGES"]
        for public_object in GENERATOR["list_public_objects"](package_name)
        if not public_object.docstring and not public_object.is_attribute
    ]
    assert undocumented_paths == []
