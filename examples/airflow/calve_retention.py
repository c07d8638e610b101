"""Retention for Iceberg tables, with Calve's job. For Airflow 2.4 or newer.

`calve_expire_history` runs daily. `calve_remove_orphans` has no schedule: listing a table's folder
is for after an incident, so it runs only when someone triggers it.

The workers need spark-submit, with Iceberg and your catalogs in spark-defaults.conf or in
CALVE_SPARK_SUBMIT. CALVE_TABLES chooses the tables, with their catalog.
CALVE_LOG_TABLE names the log, which is otherwise calve.runs in that catalog.
"""

import os
import shlex
from datetime import datetime, timedelta, timezone

try:
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.operators.bash import BashOperator

SPARK_SUBMIT = shlex.split(os.environ.get("CALVE_SPARK_SUBMIT", "spark-submit"))
JAR = os.environ.get("CALVE_JAR", "/opt/calve/calve-spark-3.5_2.12-0.1.0.jar")
TABLES = os.environ.get("CALVE_TABLES", "lake.**")
LOG = os.environ.get("CALVE_LOG_TABLE", TABLES.split(".")[0] + ".calve.runs")
START = datetime(2026, 1, 1, tzinfo=timezone.utc)


def expire(*flags: str) -> str:
    """The job's command. Where a table's stored policy keeps more than seven days, that stands."""
    job = ["expire_by_policy", "--table", TABLES, "--policy", "max-age=7d", "--json", *flags]
    return shlex.join([*SPARK_SUBMIT, "--conf", f"spark.calve.log={LOG}", JAR, *job])


with DAG(
    dag_id="calve_expire_history",
    description="Expires table history past seven days.",
    schedule="@daily",
    start_date=START,
    catchup=False,
    max_active_runs=1,
) as daily:
    # A call is safe to repeat: the next one finishes what a failed one left.
    BashOperator(
        task_id="expire_history",
        bash_command=expire(),
        retries=2,
        retry_delay=timedelta(minutes=10),
    )

with DAG(
    dag_id="calve_remove_orphans",
    description="After an incident: also deletes files that no snapshot names.",
    schedule=None,
    start_date=START,
    catchup=False,
    max_active_runs=1,
) as by_hand:
    BashOperator(task_id="remove_orphans", bash_command=expire("--remove-orphans"))
