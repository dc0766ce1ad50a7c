"""Datasets on the Hugging Face Hub, where a git tag names each version."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MANIFEST_FILENAME
from mtcorpus.dataset.manifest import CARD_FILENAME, Manifest, read_manifest
from mtcorpus.dataset.reader import Dataset, open_dataset
from mtcorpus.dataset.verify import verify


@contextmanager
def _wrap_hub_errors(repo_id: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # The client raises its own, its HTTP library's and built-in errors.
        reason = next((line for line in str(error).splitlines() if line), type(error).__name__)
        raise UserError(
            f"Cannot use '{repo_id}' on the Hub: {reason}\n"
            "Check the name and the network, and log in with `hf auth login` or HF_TOKEN."
        ) from error


def download_dataset(reference: str) -> Path:
    """Download `owner/name` or `owner/name@version`, and return its local directory."""
    repo_id, _, revision = reference.partition("@")
    with _wrap_hub_errors(repo_id):
        directory = huggingface_hub.snapshot_download(
            repo_id,
            repo_type="dataset",
            revision=revision or None,
            allow_patterns=[MANIFEST_FILENAME, CARD_FILENAME, "data/*"],
        )
    return Path(directory)


def push(dataset: Dataset | str | Path, repo_id: str, *, public: bool = False) -> str:
    """Upload a dataset to the Hugging Face Hub in one commit, tagged with its version.

    Args:
        dataset: The dataset, or its directory.
        repo_id: The Hub repository, as `owner/name`. It is created if necessary.
        public: Make the repository public, with all its versions, even if it exists and is private. Required
            to push to an existing public repository.

    Returns:
        The URL of the repository.

    Raises:
        UserError: The dataset is a draft or fails `verify`, the tag exists with different rows, the
            repository is public and `public` is False, or a Hub request fails.
    """
    dataset = open_dataset(dataset)
    manifest = dataset.manifest
    if manifest.draft:
        raise UserError(f"{dataset.directory} is a draft. Build it without --limit, and push that.")
    if problems := verify(dataset):
        raise UserError("\n".join(["The dataset failed verification and was not pushed.", *problems]))
    with _wrap_hub_errors(repo_id):
        hub = HfApi()
        repo_url = hub.create_repo(repo_id, repo_type="dataset", private=not public, exist_ok=True)
        repo_id = repo_url.repo_id
        repository = hub.dataset_info(repo_id)
        if not (public or repository.private):
            raise UserError(f"'{repo_id}' exists and is public. Pass --public, or choose another name.")
        tags = {tag.name for tag in hub.list_repo_refs(repo_id, repo_type="dataset").tags}
        if manifest.version in tags:
            if _download_manifest(hub, repo_id, manifest.version).content_hash != manifest.content_hash:
                raise UserError(
                    f"'{repo_id}' has a version {manifest.version} with different rows, and versions are "
                    "immutable. Increase 'version' in the recipe, and build again."
                )
        else:
            remote_paths = {file.rfilename for file in repository.siblings or []}
            commit = hub.create_commit(
                repo_id,
                _build_commit_operations(hub, repo_id, dataset, remote_paths),
                repo_type="dataset",
                commit_message=f"{manifest.name} {manifest.version}",
                parent_commit=repository.sha,
            )
            hub.create_tag(repo_id, repo_type="dataset", tag=manifest.version, revision=commit.oid)
        # Last, so that a failed push publishes nothing.
        if public and repository.private:
            hub.update_repo_settings(repo_id, repo_type="dataset", private=False)
            print_note(f"'{repo_id}' was private. It is public now, with all its versions.")
    return str(repo_url)


def _build_commit_operations(
    hub: HfApi, repo_id: str, dataset: Dataset, remote_paths: set[str]
) -> list[CommitOperationAdd | CommitOperationDelete]:
    """Add the dataset's files and delete the previous version's, which remain available under its tag."""
    has_manifest = MANIFEST_FILENAME in remote_paths
    if CARD_FILENAME in remote_paths and not has_manifest:
        raise UserError(f"'{repo_id}' already has a {CARD_FILENAME}. Move it, or choose another name.")
    paths = dataset.manifest.list_paths()
    old_paths = _download_manifest(hub, repo_id, "main").list_paths() if has_manifest else []
    stale_paths = remote_paths.intersection(old_paths).difference(paths)
    return [
        *(CommitOperationAdd(path, dataset.directory / path) for path in paths),
        *(CommitOperationDelete(path) for path in sorted(stale_paths)),
    ]


def _download_manifest(hub: HfApi, repo_id: str, revision: str) -> Manifest:
    path = hub.hf_hub_download(repo_id, MANIFEST_FILENAME, repo_type="dataset", revision=revision)
    return read_manifest(Path(path).parent)
