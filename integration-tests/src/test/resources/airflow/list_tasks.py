"""Runs a DAG file against stand-ins for Airflow's two classes, and prints each task as JSON."""

import json
import runpy
import sys
from types import SimpleNamespace


class DAG:
    current = None

    def __init__(self, *, dag_id, schedule, catchup, **_):
        self.fields = {"dag": dag_id, "schedule": schedule, "catchup": catchup}

    def __enter__(self):
        DAG.current = self
        return self

    def __exit__(self, *_):
        DAG.current = None


def bash_operator(*, task_id, bash_command, **_):
    print(json.dumps({**DAG.current.fields, "task": task_id, "command": bash_command}))


sys.modules["airflow"] = SimpleNamespace(DAG=DAG)
sys.modules["airflow.operators.bash"] = SimpleNamespace(BashOperator=bash_operator)
runpy.run_path(sys.argv[1])
