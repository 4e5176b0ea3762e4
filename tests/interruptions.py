"""Ways to interrupt a job, for the short tests and the long ones."""
import os
import random
import signal
import time
from pathlib import Path

from driver import assert_same

STUDIES = """
[run]
checkpoint_every = 0.05s
[glass]
model = sk
spins = 40
beta = 0.7
samples = 3
chains = 5
draws = {draws}
trace = yes
[ring]
model = lifted-tasep
sites = 30, 90
draws = {draws}
trace = yes
[spectrum]
model = lifted-tasep
task = exact
sites = 10
"""
ENDLESS = """
[run]
checkpoint_every = 0.05s
[s]
model = ssep
sites = 16
stride = 400
draws = 1e9
chains = 8
"""
RING = "[s]\nmodel = tasep\nsites = 12\nstart = packed\ndraws = 500\nchains = 5\n"


def wait_for(condition, process=None, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition() and (process is None or process.poll() is None):
        assert time.monotonic() < deadline
        time.sleep(0.002)


def work_files(job, pattern):
    return sorted(Path(f"{job.output}.work").glob(pattern))


def saved_bytes(job):
    return sum(path.stat().st_size for path in work_files(job, "journal.*"))


def wait_until_computing(job, process):
    """Until rank 0 has spent more CPU time than it needs to begin a unit."""
    lock, = work_files(job, "lock.*")
    status = Path(f"/proc/{lock.read_text().split()[1]}/stat")

    def seconds():
        return int(status.read_text().rpartition(")")[2].split()[11]) / os.sysconf("SC_CLK_TCK")

    enough = seconds() + 0.2
    wait_for(lambda: seconds() > enough, process)


def working(job, *arguments, **options):
    """A run that has made a few checkpoints."""
    process = job.start(*arguments, **options)
    wait_for(lambda: saved_bytes(job) > 800_000, process)
    assert process.poll() is None, process.communicate()
    return process


def stopped_early(job):
    process = working(job)
    process.send_signal(signal.SIGUSR1)
    process.communicate()
    assert process.returncode == 75
    return job


def kill(process):
    """SIGKILL the launcher and the ranks that it started."""
    try:
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    except OSError:
        ranks = []
    for pid in [process.pid, *map(int, ranks)]:
        try:
            os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
    process.communicate()


def run_with_kills(job, reference, kills, longest, seed):
    """Returns how many kills hit a live job, and how many of them a reduction."""
    chance = random.Random(seed)
    hits = reductions = 0
    for attempt in range(kills):
        ranks = chance.choice([1, 2, 5])
        before = set(work_files(job, "*"))
        process = job.start(ranks=ranks)

        def fresh(pattern):
            return lambda: set(work_files(job, pattern)) - before

        # The last kills wait for the reduction, which a random moment would seldom hit.
        late = attempt >= 0.8 * kills
        wait_for(fresh("result.*" if late else "lock.*"), process)
        time.sleep(chance.uniform(0, 0.02 if late else longest) if attempt else 0)
        assert process.poll() in (None, 0), process.communicate()
        hits += process.poll() is None
        kill(process)
        reductions += bool(fresh("result.*")())
        assert len(work_files(job, "*")) <= 3 * 5 + 6
    assert_same(job.run(ranks=2).output, reference.output)
    assert not Path(f"{job.output}.work").exists()
    return hits, reductions
