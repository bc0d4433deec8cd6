"""Models by their Hugging Face id, through the hub's client and its cache."""

import os
import sys

from huggingface_hub import hf_hub_download, snapshot_download
from huggingface_hub.utils import disable_progress_bars

from . import Refusal


def download(name: str, files: list[str]) -> str:
    """The folder that has those `files`, which may be patterns."""
    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        # This names the cause, where a snapshot with none of the files would not.
        folder = os.path.dirname(hf_hub_download(name, "config.json"))
        revision = os.path.basename(folder)
        return str(snapshot_download(name, revision=revision, allow_patterns=files))
    except (OSError, ValueError) as error:
        cause = " ".join(f"{error} {error.__cause__ or ''}".split())
        raise Refusal(f"'{name}' is no folder, and the hub does not give it: {cause}") from error
