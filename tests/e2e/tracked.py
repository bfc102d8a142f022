"""Run in the environment of envs/tracking.yml: prints what a tracker has stored, as JSON."""

import json
import sys
from collections import defaultdict
from pathlib import Path


def in_mlflow():
    from mlflow import MlflowClient

    client = MlflowClient()
    for run in client.search_runs([client.get_experiment_by_name("magnet").experiment_id]):
        history = {key: client.get_metric_history(run.info.run_id, key) for key in run.data.metrics}
        yield {
            "name": run.info.run_name,
            "finished": run.info.status == "FINISHED",
            "config": run.data.params | run.data.tags,
            "curves": {key: sorted((m.step, m.value) for m in history[key]) for key in history},
            "last": run.data.metrics,
        }


def values_in(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def in_wandb():
    from wandb.proto.wandb_internal_pb2 import Record
    from wandb.sdk.internal.datastore import DataStore

    for path in Path("wandb").glob("offline-run-*/*.wandb"):
        run = {"config": {}, "curves": defaultdict(list), "last": {}}
        store = DataStore()
        store.open_for_scan(str(path))
        for record in map(Record.FromString, iter(store.scan_data, None)):
            if record.HasField("run"):
                run["name"] = record.run.display_name
            run["config"] |= values_in(record.config.update)
            run["last"] |= values_in(record.summary.update)
            row = values_in(record.history.item)
            for key in row:
                run["curves"][key].append((row.get(f"{key.split('/')[0]}/step"), row[key]))
        yield run


if __name__ == "__main__":
    print(json.dumps(list({"mlflow": in_mlflow, "wandb": in_wandb}[sys.argv[1]]())))
