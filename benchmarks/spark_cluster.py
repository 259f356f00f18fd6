"""A standalone Spark master with two workers on loopback, beside the command line (Linux).

python benchmarks/spark_cluster.py DATA_FOLDER [NOTES]

Checks that both workers take part and that every result equals the command's, and compares the CPU time per note.
"""

import json
import os
import random
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import pyspark
from pyspark.sql import SparkSession

from clinsift.spark import extract

HOST = "127.0.0.1"
SPARK_CLASS = Path(pyspark.__file__).with_name("bin") / "spark-class"
EXTRACT = [sys.executable, "-c", "from clinsift.cli.main import main; main()", "extract", "medications"]
COLUMNS = ("id", "mentions", "links", "records", "reconciled")


def write_notes(data: Path, count: int, path: Path) -> int:
    """Real notes, repeated, each with new words. Return their mean length."""
    draw = random.Random(0)
    texts = [note.read_text(encoding="utf-8") for note in sorted((data / "medications/aci-notes").glob("*.txt"))]
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(islice(cycle(texts), count)):
            novel = " ".join("".join(draw.choices("abcdefghilmnoprstu", k=8)) for _ in range(3))
            file.write(json.dumps({"id": f"{number:09}", "text": f"{text}\n{novel}\nzorbatrex 5 mg daily"}) + "\n")
    return sum(map(len, texts)) // len(texts)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextmanager
def daemon(log: Path, ready: str, name: str, *arguments: object) -> Iterator[int]:
    """A master or worker cannot turn its status page off, so that too is on loopback."""
    command = [SPARK_CLASS, f"org.apache.spark.deploy.{name}", "--host", HOST, "--webui-port", 0, *arguments]
    with log.open("w") as file, subprocess.Popen(list(map(str, command)), stdout=file, stderr=file) as process:
        try:
            while ready not in log.read_text():
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.5)
            yield process.pid
        finally:
            process.terminate()


def family(pid: int) -> list[int]:
    children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in read(path).split()]
    return [pid, *(own for child in children for own in family(child))]


def read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:  # it has ended
        return ""


def cpu_seconds(pid: int, name: str = "") -> float:
    """Of a process and all below it, or of those with that name."""
    stats = [read(Path(f"/proc/{own}/stat")).partition(") ") for own in family(pid)]
    ticks = sum(sum(map(int, rest.split()[11:15])) for head, _, rest in stats if name in head)
    return ticks / os.sysconf("SC_CLK_TCK")


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def main(data: Path, count: int, scratch: Path, stack: ExitStack) -> None:
    notes, terms = scratch / "notes.jsonl", scratch / "ward.txt"
    length = write_notes(data, count, notes)
    terms.write_text("zorbatrex,Z-1\n")
    subprocess.run([*EXTRACT, notes, "--terms", terms, "-o", scratch / "out.jsonl"], check=True)
    ours = sum(os.times()[2:4]) / count

    # Without the secret, anyone on this machine could submit a program.
    secret = {"spark.authenticate": "true", "spark.authenticate.secret": secrets.token_hex()}
    settings = secret | {"spark.master.rest.enabled": "false", "spark.ui.killEnabled": "false"}
    (scratch / "spark-defaults.conf").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    os.environ.update(SPARK_LOCAL_IP=HOST, PYSPARK_PYTHON=sys.executable, SPARK_CONF_DIR=str(scratch))
    os.environ.update(SPARK_HOME=str(SPARK_CLASS.parents[1]), SPARK_LOCAL_DIRS=str(scratch))
    port = free_port()
    master = f"spark://{HOST}:{port}"
    stack.enter_context(daemon(scratch / "master.log", "elected leader", "master.Master", "--port", port))
    sizes = ("--cores", 1, "--memory", "1g")
    workers = [
        stack.enter_context(
            daemon(work.with_suffix(".log"), "Successfully registered", "worker.Worker", *sizes, "-d", work, master)
        )
        for work in (scratch / "worker1", scratch / "worker2")
    ]
    driver = {
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.cores.max": 2,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
    }
    spark = stack.enter_context(SparkSession.builder.master(master).config(map=driver).getOrCreate())

    def coded(frame: Any, name: str) -> list[tuple[float, float]]:
        """Return each worker's CPU time so far: all of it, and Python's."""
        extract(frame.repartition(8), terms=terms).drop("text").write.parquet(str(scratch / name))
        return [(cpu_seconds(worker), cpu_seconds(worker, "python")) for worker in workers]

    frame = spark.read.json(str(notes), schema="id string, text string")
    before, after = coded(frame.limit(count // 10), "warm-up"), coded(frame, "results")
    whole, python = ([late[at] - early[at] for early, late in zip(before, after, strict=True)] for at in (0, 1))
    found = spark.read.parquet(str(scratch / "results")).orderBy("id").select(*COLUMNS).toLocalIterator()
    with (scratch / "out.jsonl").open(encoding="utf-8") as lines:
        pairs = zip(found, map(json.loads, lines), strict=True)
        equal = sum(without_nulls(row.asDict(recursive=True)) == without_nulls(line) for row, line in pairs)
    print(f"{equal:,} of {count:,} results equal the command's; notes of {length:,} characters")
    print("Python's CPU seconds in each worker:", *(f"{seconds:.0f}" for seconds in python))
    theirs = sum(whole) / count
    print(f"CPU per note: command {1e3 * ours:.1f} ms, Spark's workers {1e3 * theirs:.1f} ms, {theirs / ours:.2f} x")
    print(f"estimate for 100 million such notes on Spark: {1e8 * theirs / 3600:,.0f} core-hours")
    sys.exit(equal != count or not all(python))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 5000, Path(folder), running)
