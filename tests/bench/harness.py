"""Timing through the command line, beside a baseline from the same run."""
import resource
import subprocess
import tempfile
import time
from collections import namedtuple
from pathlib import Path

from driver import MIXLAB, Job, command, environment

Timing = namedtuple("Timing", "cpu wall megabytes output")
SCRATCH = tempfile.TemporaryDirectory(prefix="mixlab-bench-")


def timed(arguments, env=None, cwd=None):
    """Whole-process CPU seconds, wall seconds, peak memory and standard output of a command."""
    # GNU time gives the memory: a child of this process would report Python's own as its least.
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "\n%M", *map(str, arguments)], cwd=cwd,
                          env=environment(**(env or {})), capture_output=True, text=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == 0, done.stderr
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Timing(cpu, wall, int(done.stderr.split()[-1]) / 1024, done.stdout)


def run(text, ranks=None, isa=None):
    """Run a configuration from scratch. Returns the job, whose result lasts until the next call,
    and its timing."""
    job = Job(SCRATCH.name, text)
    job.output.unlink(missing_ok=True)
    return job, timed(command("run", job.config, "--overwrite", ranks=ranks),
                      env={"MIXLAB_ISA": isa} if isa else None, cwd=job.folder)


def baseline(program, *arguments):
    """The number that tests/bench/PROGRAM.c prints: its steps per CPU second."""
    return float(timed([Path(MIXLAB).parent / "tests" / "bench" / program, *arguments]).output)


def heading(title):
    print(f"\n{title}\n{'case':<52}{'mixlab':>11}{'beside':>11}{'ratio':>8}{'target':>9}")


def row(case, ours, beside, least=None, most=None):
    """Print a figure, the one beside it, and their ratio against its target. Returns the ratio."""
    ratio = ours / beside
    target = f">= {least:.3g}" if least else f"<= {most:.3g}" if most else ""
    missed = (least and ratio < least) or (most and ratio > most)
    print(f"{case:<52}{ours:>11.4g}{beside:>11.4g}{ratio:>8.2f}{target:>9}"
          + ("  MISSED" if missed else ""), flush=True)
    return ratio
