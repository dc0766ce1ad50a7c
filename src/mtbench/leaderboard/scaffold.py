"""Create the initial files of a submission."""

from pathlib import Path

import tomli_w

from mtbench.leaderboard.submission import CODE_FILE, FORMAT_VERSION, METADATA_FILE
from mtbench.methods import METHODS
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import write_text

_METADATA_TEMPLATE = """\
{fields}link = ""          # A paper or a repository, if there is one.
requirements = []  # Packages beyond mtbench's own, such as "lightgbm==4.6.0".
"""

_EXAMPLE_CODE = '''\
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline


def make(lang):
    """Return an unfitted classifier of texts in language `lang`, with one sentence per line."""
    return make_pipeline(
        TfidfVectorizer(token_pattern=r"\\w+|\\S", ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        RidgeClassifier(alpha=3),
    )
'''

_BUILTIN_CODE = """\
import mtbench


def make(lang):
    return mtbench.make_method("{name}", lang)
"""


def create_submission_files(directory: Path) -> bool:
    """Write the missing files. Return True if they are ready to run, as for a built-in method's name."""
    name, code_path = directory.resolve().name, directory / CODE_FILE
    if not code_path.exists() and any(directory.glob("*")):
        raise UserError(f"{directory} has files, but no {METADATA_FILE} or {CODE_FILE}. Use a new directory.")
    is_builtin = name in METHODS.builtin and not code_path.exists()
    if not code_path.exists():
        write_text(code_path, _BUILTIN_CODE.format(name=name) if is_builtin else _EXAMPLE_CODE)
    fields = {
        "format_version": FORMAT_VERSION,
        "name": name,
        "description": "Built into mtbench." if is_builtin else "",
        "outside_data": "Only what mtbench ships." if is_builtin else "",
    }
    comment = "" if is_builtin else '  # Models and texts used beyond the task\'s, or "none".'
    fields_toml = f"{tomli_w.dumps(fields).rstrip()}{comment}\n"
    write_text(directory / METADATA_FILE, _METADATA_TEMPLATE.format(fields=fields_toml))
    return is_builtin
