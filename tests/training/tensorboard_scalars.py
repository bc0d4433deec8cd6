"""Prints what TensorBoard's reader finds in a folder, as a line of JSON for each step."""

import json
import sys

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

# Without its purging, a step that is in the files twice would show.
events = EventAccumulator(sys.argv[1], {"scalars": 0}, purge_orphaned_data=False).Reload()
rows = {}
for tag in events.Tags()["scalars"]:
    for event in events.Scalars(tag):
        row = rows.setdefault(event.step, {"step": event.step, "timestamp": event.wall_time})
        assert tag not in row, (tag, event.step)
        row[tag] = event.value
with open(sys.argv[2], "w") as file:
    file.writelines(json.dumps(rows[step]) + "\n" for step in sorted(rows))
