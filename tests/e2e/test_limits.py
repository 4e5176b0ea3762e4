"""The stated limits of a job, from both sides, under caps on memory and time."""
import re

import pytest

from driver import capped

RING = "model = ssep\nsites = 8\n"
TINY = "draws = 1\nstride = 1\ntrace = no\n"


def padded(size):
    text = "[s]\n" + RING
    return text + "#" * (size - len(text))


def studies(count):
    return f"[run]\n{RING}chains = 1\n{TINY}" + "".join(f"[s{i}]\n" for i in range(count))


def points(count):
    return f"[s]\n{RING}chains = 1\n{TINY}seed = 1:{count}:1"


def numbers(count):
    weights = "model = weights\ntask = exact\ncompute = means\nweights = 1:{}:1\n"
    return "[run]\n" + weights.format(1500) + "".join(
        f"[s{i}]\n" for i in range(count // 1501)) + "[t]\n" + weights.format(count % 1501 - 1)


def name(length):
    return f"[{'n' * length}]\n{RING}"


def chains(count):
    return f"[s]\nmodel = sk\nspins = 2\nchains = 1\nwarmup = 0\n{TINY}samples = {count}"


@pytest.mark.parametrize("text, limit, words", [
    (padded, 1 << 20, "1 MiB"),
    (studies, 10_000, "10000"),
    (points, 100_000, "100000"),
    (numbers, 2_000_000, "2000000"),
    (name, 49, "49"),
    (chains, 5_000_000, "too many chains"),
])
def test_a_limit_holds_from_both_sides(job, text, limit, words):
    done = job(text(limit))("check", status=None, **capped(8, 20))
    assert done.returncode == 0 or re.search("of (disk|memory)", done.stderr), done.stderr
    assert words in job(text(limit + 1))("check", status=2, **capped(0.5, 2)).stderr


def test_the_list_of_a_large_job_counts_as_memory(job):
    told = job(points(100_000))("check", status=2, env={"SLURM_MEM_PER_NODE": "300"}).stderr
    assert "split the job" in told
