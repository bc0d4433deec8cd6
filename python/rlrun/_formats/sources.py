"""The rows that a name stands for: a file, a dataset's folder, or its id on the hub.

The `datasets` library says which files a split has. Those of text are then read as any other file,
since its own readers guess types: they make 7 of "007", nothing of "NA", and a time of a date.
"""

import itertools
import os
from typing import Any

from . import Refusal
from .tables import BATCH_ROWS, Reading, Rows, arrow_rows, file_rows, reader_of


def files_by_split(name: str, subset: str) -> dict[str, list[str]]:
    """Return each split's files, or nothing unless tables.py can read them all."""
    import datasets

    config = datasets.load_dataset_builder(name, subset or None).config
    if any(getattr(config, option, None) for option in ("field", "column_names", "names")):
        return {}
    splits = {str(split): list(files) for split, files in (config.data_files or {}).items()}
    return splits if all(map(reader_of, itertools.chain(*splits.values()))) else {}


def folder_in_cache(name: str, subset: str) -> str | None:
    """Downloads a dataset that is made of text files. Nothing for any other."""
    import huggingface_hub as hub

    if hub.constants.HF_HUB_OFFLINE:
        try:
            return str(hub.snapshot_download(name, repo_type="dataset", local_files_only=True))
        except OSError:
            return None
    urls = list(itertools.chain(*files_by_split(name, subset).values()))
    if all(url.endswith(".parquet") for url in urls):
        return None
    paths = [hub.HfFileSystem().resolve_path(url).path_in_repo for url in urls]
    wanted = ["README.md", *paths]
    return str(hub.snapshot_download(name, repo_type="dataset", allow_patterns=wanted))


def split_rows(files: dict[str, list[str]], split: str, reading: Reading) -> Rows:
    """`split` may also be such as "train[:100]" or "train+test"."""
    import datasets

    def rows(name: str) -> Rows:
        return itertools.chain.from_iterable(file_rows(path, reading) for path in files[name])

    if split in files:
        return rows(split)
    counts = {name: sum(1 for _ in rows(name)) if name in split else 0 for name in files}
    parts = datasets.ReadInstruction.from_spec(split).to_absolute(counts)
    return itertools.chain.from_iterable(
        itertools.islice(rows(part.splitname), part.from_, part.to) for part in parts
    )


def dataset_rows(name: str, subset: str, split: str, reading: Reading) -> Rows:
    import datasets

    datasets.disable_progress_bars()
    table: Any
    try:
        if os.path.exists(os.path.join(name, "dataset_dict.json")):
            table = datasets.load_from_disk(name)[split]
        elif os.path.exists(os.path.join(name, "state.json")):
            table = datasets.load_from_disk(name)
        else:
            folder = None
            if not reading.as_of_0_1:
                folder = name if os.path.isdir(name) else folder_in_cache(name, subset)
            if folder and (files := files_by_split(folder, subset)):
                return split_rows(files, split, reading)
            table = datasets.load_dataset(name, subset or None, split=split)
    except Refusal:
        raise
    except Exception as error:
        cause = error.__cause__ or error
        raise Refusal(f"cannot load the split '{split}' of the dataset {name}: {cause}") from error
    return arrow_rows(table.with_format("arrow").iter(BATCH_ROWS), f"{name}, {split}", reading)


def rows_of(name: str, subset: str, split: str, reading: Reading) -> Rows:
    if os.path.isdir(name) or not (os.path.exists(name) or reader_of(name)):
        return dataset_rows(name, subset, split, reading)
    return file_rows(name, reading)
