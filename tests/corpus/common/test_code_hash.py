import pytest

from mtcorpus.common.code_hash import hash_source_code


def test_hash_depends_on_source_files_only(tmp_path, monkeypatch, write_file):
    write_file("hashed_package/__init__.py", "")
    module = write_file("hashed_package/nested/module.py", "VALUE = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    compute_hash = hash_source_code.__wrapped__
    expected = compute_hash("hashed_package")
    write_file("hashed_package/__pycache__/module.pyc", "bytecode")
    module.write_bytes(b"VALUE = 1\r\n")
    assert compute_hash("hashed_package") == expected
    module.write_bytes(b"VALUE = 2\n")
    assert compute_hash("hashed_package") != expected


def test_unknown_module_raises():
    with pytest.raises(ModuleNotFoundError, match=r"mtcorpus\.missing"):
        hash_source_code("mtcorpus.missing")
