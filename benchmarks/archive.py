"""Large runs through the command line, on generated notes (Linux).

python benchmarks/archive.py cores [NOTES]    wall time on one core and on two; needs an idle machine
python benchmarks/archive.py scale [NOTES]    memory, and CPU time per note at a tenth of the size
python benchmarks/archive.py kills [NOTES]    twenty kills at random moments, each resumed
"""

import hashlib
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

from corpora import from_markup
from generate_notes import FRAMES, Generator

from clinsift.api.journal import journal_path
from clinsift.lang import get_language

EXTRACT = [sys.executable, "-c", "from clinsift.cli.main import main; main()", "extract", "medications"]
REPEATS, KILLS = 3, 20
FINDINGS = ("afebrile", "chest clear", "slept well", "wound dry", "no new complaints", "walking unaided")
FORMATS = ("jsonl", "csv", "parquet", "fhir")


def short_note(generator: Generator) -> str:
    """Each has a made-up surname, so the word caches keep turning over. One in five has a drug order."""
    draw = generator.random
    surname = "".join(draw.choices("bcdfghklmnprstvaeiouaeiou", k=7)).title()
    text = f"Seen by Dr {surname}. BP {draw.randint(90, 180)}/{draw.randint(50, 110)}, {draw.choice(FINDINGS)}."
    if generator.chance(0.2):
        text += " " + from_markup("", generator.pick(FRAMES).format(generator.order())).document.text
    return text


def write_notes(path: Path, count: int) -> None:
    generator, distinct, characters = Generator(get_language("en")), set(), 0
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            text = short_note(generator)
            distinct.add(hash(text))
            characters += len(text)
            file.write(json.dumps({"id": number, "patient": number // 9, "date": "2024-03-01", "text": text}) + "\n")
    print(f"{count:,} notes of {characters / count:.0f} characters, {len(distinct) / count:.1%} distinct", flush=True)


def start(notes: Path, output: Path, *options: str, cores: list[int] | None = None) -> subprocess.Popen[str]:
    pinned = ["taskset", "-c", ",".join(map(str, cores))] if cores else []
    return subprocess.Popen([*pinned, *EXTRACT, notes, "-o", output, *options], stderr=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen[str]) -> str:
    messages = process.communicate()[1]
    if process.returncode:
        sys.exit(messages)
    return messages


def timed(notes: Path, output: Path, *options: str, cores: list[int] | None = None) -> float:
    began = time.perf_counter()
    finish(start(notes, output, *options, cores=cores))
    return time.perf_counter() - began


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def children(pid: int) -> list[int]:
    with suppress(OSError):
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return []


def cores(notes: Path, count: int) -> None:
    """One core runs a single process, its fastest way. Start-up is included."""
    usable = sorted(os.sched_getaffinity(0))
    one, two, other = (notes.with_name(f"{name}.jsonl") for name in ("one", "two", "other"))
    pairs = [
        (timed(notes, one, "--workers", "1", cores=usable[:1]), timed(notes, two, cores=usable[:2]))
        for _ in range(REPEATS)
    ]
    alone, shared = map(min, zip(*pairs, strict=True))
    print(f"one core: {count / alone:,.0f} notes/s; two: {count / shared:,.0f}; ratio {alone / shared:.2f}")
    began = time.perf_counter()
    apart = [
        start(notes, path, "--workers", "1", cores=[core]) for core, path in zip(usable, (one, other), strict=False)
    ]
    for process in apart:
        finish(process)
    print(f"the machine's own limit, from two separate runs at once: {2 * alone / (time.perf_counter() - began):.2f}")
    print("ratio of each pair:", *(f"{a / b:.2f}" for a, b in pairs), "; equal bytes:", digest(one) == digest(two))


def measured(notes: Path, count: int) -> float:
    """Print the memory of all the run's processes at each tenth of its time, and return the CPU time per note."""
    before, sizes, parent = os.times(), [], 0.0
    process = start(notes, notes.with_name("out.jsonl"))
    while process.poll() is None:
        with suppress(OSError, IndexError):
            family = [Path(f"/proc/{pid}") for pid in (process.pid, *children(process.pid))]
            sizes.append(sum(int((one / "status").read_text().split("VmRSS:")[1].split()[0]) for one in family) >> 10)
            parent = sum(map(int, (family[0] / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
        time.sleep(0.5)
    finish(process)
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    tenths = [max(sizes[: len(sizes) * tenth // 10 + 1]) for tenth in range(1, 11)]
    print(f"{count:,} notes: {1e3 * seconds / count:.3f} ms of CPU each, {parent / seconds:.1%} of it in the parent")
    print(f"  output {notes.with_name('out.jsonl').stat().st_size / count:.0f} bytes each; peak MB by tenths:", *tenths)
    sys.stdout.flush()
    return seconds / count


def scale(notes: Path, count: int) -> None:
    """The small run comes before and after the large one, since the machine's speed drifts."""
    with notes.open() as lines, (few := notes.with_name("few.jsonl")).open("w") as file:
        file.writelines(islice(lines, count // 10))
    before, large, after = measured(few, count // 10), measured(notes, count), measured(few, count // 10)
    print(f"cost per note at ten times the size: {large / statistics.mean([before, after]):.2f} x")


def journal_size(process: subprocess.Popen[str], output: Path, *, until: float = float("inf")) -> int:
    """Watch the journal until it has that size or the run ends, and return its greatest size."""
    size = 0
    while size < until and process.poll() is None:
        with suppress(OSError):
            size = max(size, journal_path(output).stat().st_size)
        time.sleep(0.02)
    return size


def kills(notes: Path, count: int) -> None:
    """Each kill hits a run of its own, a random delay after a random share of its work is done."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on that it ignores Ctrl-C
    draw, output = random.Random(0), notes.with_name("out") / "result"
    output.parent.mkdir()
    expected, sizes = {}, {}
    for format in FORMATS:
        sizes[format] = journal_size(process := start(notes, output, "--format", format), output)
        finish(process)
        expected[format] = digest(output)
    done = right = 0
    while done < KILLS:
        format, blow = FORMATS[done % len(FORMATS)], draw.choice([signal.SIGKILL] * 3 + [signal.SIGINT, signal.SIGTERM])
        output.unlink()
        journal_size(process := start(notes, output, "--format", format), output, until=draw.random() * sizes[format])
        time.sleep(draw.uniform(0, 0.2))
        process.send_signal(blow)
        process.communicate(timeout=60)  # workers share the pipe, so this waits for them too
        if output.exists() and digest(output) == expected[format]:  # too late
            continue
        was_absent = not output.exists()
        said = finish(start(notes, output, "--format", format)).splitlines()[:-1]
        is_right = was_absent and digest(output) == expected[format] and len([*output.parent.iterdir()]) == 1
        done, right = done + 1, right + is_right
        print(f"{format:8}{blow.name:8}", "equal." if is_right else "WRONG.", *said, flush=True)
    print(f"{right} of {KILLS} runs of {count:,} notes resumed to the uninterrupted bytes, leaving no other file")
    sys.exit(right != KILLS)


if __name__ == "__main__":
    parts = {"cores": (cores, 150_000), "scale": (scale, 1_000_000), "kills": (kills, 6000)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    measure, usual = parts[sys.argv[1]]
    size = int(sys.argv[2]) if sys.argv[2:] else usual
    with tempfile.TemporaryDirectory() as folder:
        write_notes(Path(folder) / "notes.jsonl", size)
        measure(Path(folder) / "notes.jsonl", size)
