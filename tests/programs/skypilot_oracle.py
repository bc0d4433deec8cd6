"""Asks SkyPilot's own parser. With files, it prints whether each is a valid job group. Without, it
prints the keys of its schema for a task."""

import pathlib
import sys

from sky.utils import dag_utils, schemas

for name in sys.argv[1:]:
    try:
        dag_utils.load_job_group_from_yaml_str(pathlib.Path(name).read_text())
        print("=valid")
    except Exception:
        print("=invalid")
if not sys.argv[1:]:
    for key in schemas.get_task_schema()["properties"]:
        print(f"={key}: 1")
    for key in schemas.get_resources_schema()["properties"]:
        print(f"=resources: {{{key}: 1}}")
