"""An engine that runs an external program with one text per line on stdin and stdout."""

import hashlib
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import DEFAULT_OUTAGE_THRESHOLD, Cost, Engine, Limits, Translation, compute_digest
from mtcorpus.engines.process import run_process
from mtcorpus.settings import get_recipe_directory
from mtcorpus.text.languages import Pair

_SCRIPT_SUFFIXES = {".py", ".sh", ".js", ".pl", ".rb", ".r", ".sed", ".awk"}


class Command(Engine):
    """An external program that prints one output line per input line."""

    type: str = "command"
    #: The program and its arguments. {source} and {target} are replaced by language tags.
    command: list[str] = Field(min_length=1)
    #: Lines per process, concurrent processes, and the timeout per process in seconds.
    batch_size: int = Field(default=1000, ge=1)
    concurrency: int = Field(default=1, ge=1, le=256)
    timeout: float = Field(default=3600, gt=0, le=1e6)
    #: US dollars per million characters, for a program that calls a paid service.
    price: float = Field(default=0, ge=0, allow_inf_nan=False)
    #: Enabled although the engine is local, because the program may call a service.
    outage_threshold: int | None = Field(default=DEFAULT_OUTAGE_THRESHOLD, ge=0, exclude=True)

    _working_directory: Path | None = PrivateAttr(None)
    _digest: str = PrivateAttr("")

    @field_validator("command", mode="before")
    @classmethod
    def _split_command(cls, command: Any) -> Any:
        return shlex.split(command) if isinstance(command, str) else command

    @model_validator(mode="after")
    def _compute_command_digest(self, info: ValidationInfo) -> Self:
        # pydantic reruns this validator when the engine instance is added to a recipe.
        if self._working_directory is None:
            self._working_directory = directory = get_recipe_directory(info).absolute()
            script_hashes = [_hash_script(directory, word, word is self.command[0]) for word in self.command]
            self._digest = compute_digest(repr([self.command, script_hashes]))
        return self

    def identity(self) -> dict[str, Any]:
        # Arguments may contain paths or keys, so only a digest of them and of the scripts is published.
        identity = {"type": self.type, "program": Path(self.command[0]).name, "digest": self._digest}
        return identity | ({"snapshot": self.snapshot} if self.snapshot else {})

    def limits(self) -> Limits:
        return Limits(self.batch_size, self.concurrency, is_local=True, size=100_000_000)

    def cost(self, texts: Sequence[str]) -> Cost:
        amount = self.price * sum(map(len, texts)) / 1e6
        return Cost(amount, amount)

    def needs_consent(self) -> str:
        # repr shows control characters, which could otherwise hide part of the command.
        return f"run the command {shlex.join(self.command)!r}"

    def check(self, pair: Pair) -> None:
        program = self.command[0]
        if not shutil.which(Path(self._working_directory or ".", program) if os.sep in program else program):
            raise UserError(f"'{program}' in command is not an executable. Check its name and permissions.")

    def translate(self, texts: Sequence[str], pair: Pair) -> list[Translation]:
        source, target = pair
        arguments = [word.replace("{source}", source).replace("{target}", target) for word in self.command]
        input_text = "".join(" ".join(text.splitlines()) + "\n" for text in texts)
        output = run_process(arguments, input_text, self.timeout, self._working_directory)
        output_lines = output.removesuffix("\n").split("\n") if output else []
        return [Translation(text.removesuffix("\r")) for text in output_lines]


def _hash_script(directory: Path, argument: str, is_program: bool) -> str:
    """Return the SHA-256 of the script that `argument` names, or "". Other files may be logs or large."""
    path = directory / argument
    is_relative_program = is_program and os.sep in argument and not Path(argument).is_absolute()
    try:
        if (is_relative_program or path.suffix.lower() in _SCRIPT_SUFFIXES) and path.is_file():
            with path.open("rb") as file:
                # Hash only the first MiB: a relative program may be an interpreter in a virtual environment.
                return hashlib.sha256(file.read(1 << 20)).hexdigest()
    except (OSError, ValueError):
        pass
    return ""
