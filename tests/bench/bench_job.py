"""The cost of everything around the kernels: ranks, points, checkpoints, reduction and commands."""
import shutil

from driver import MIXLAB, ROOT, command
from harness import SCRATCH, heading, row, run, timed


def two_ranks():
    for model in ("ssep\nsites = 1000", "sk\nspins = 300\nbeta = 0.8\norder = sequential"):
        text = f"[s]\nmodel = {model}\nchains = 128\nstride = 9600\nwarmup = 0\ndraws = "
        trial = run(text + "1000")[1]
        text += str(int(1000 * 20 / trial.wall))
        one, two = (run(text, ranks=ranks)[1] for ranks in (1, 2))
        row(f"{model.split()[0]}, 128 chains: seconds on 1 rank, on 2", one.wall, two.wall, 1.85)
    job, timing = run("[s]\nmodel = ssep\nsites = 200\nwarmup = 0\ndraws = 2000\n"
                      "stride = 100:102400:*2", ranks=2)
    row("costs 1000-fold apart: seconds computing, available",
        job.read("provenance/work/seconds").sum(), 2 * timing.wall, 0.9)


def every_command(text):
    job, timing = run(text, ranks=2)
    others = {"check": [job.config], "status": [job.config], "report": [job.output, "--csv"],
              "merge": [job.config, "--set", "s.draws=300"]}
    return {"run": timing, **{verb: timed([MIXLAB, verb, *arguments], cwd=job.folder)
                              for verb, arguments in others.items()}}


def scaling():
    text = "[s]\nmodel = ssep\nsites = 8\nchains = 4\ndraws = 200\nstride = 4\nseed = 1:{}:1"
    few, many = (every_command(text.format(points)) for points in (1000, 10000))
    for verb in few:
        row(f"{verb}: seconds for 10,000 points, for 1,000", many[verb].wall, few[verb].wall,
            most=12)
    row("run: MB for 10,000 points, for 1,000", many["run"].megabytes, few["run"].megabytes)
    text = "[s]\nmodel = ssep\nsites = 16\nstride = 16\nwarmup = 0\ndraws = {}\ntrace = {}"
    short, long = (run(text.format(draws, "no"))[1] for draws in (2e5, 2e6))
    row("MB for 2e6 draws, for 2e5, no trace", long.megabytes, short.megabytes, most=1.1)
    job, timing = run(text.format(4e6, "yes"))
    row(f"MB for a {job.output.stat().st_size / 1e9:.1f} GB result, allowed", timing.megabytes, 200,
        most=1)
    job.output.unlink()


def checkpoints():
    text = ("[run]\ncheckpoint_every = {}\n[s]\nmodel = sk\nspins = 500\nbeta = 0.8\n"
            "order = sequential\nstride = 8000\nwarmup = 0\ndraws = 4000")
    never, often = (run(text.format(interval))[1] for interval in ("1h", "0.05s"))
    each = max(often.wall - never.wall, 0) / (often.wall / 0.05)
    row("seconds a checkpoint, in 1% of the default interval", each, 6, most=1)


def commands():
    config = shutil.copy(ROOT / "configs" / "quickstart.ini", SCRATCH.name)
    timed(command("run", config, ranks=2), cwd=SCRATCH.name)
    for arguments in (["check", config], ["help", "sk"], ["status", config],
                      ["report", "output/quickstart.h5"]):
        seconds = min(timed([MIXLAB, *arguments], cwd=SCRATCH.name).wall for _ in range(3))
        row(f"{arguments[0]}: seconds, allowed", seconds, 0.1, most=1)
    text = "[s]\nmodel = ssep\nsites = 8\ndraws = 100"
    trivial = min(run(text, ranks=2)[1].wall for _ in range(3))
    row("a trivial run: seconds on 2 ranks, mpirun alone", trivial,
        min(timed(["mpirun", "-n", "2", "true"]).wall for _ in range(3)))
    row("a trivial run without MPI: seconds, allowed", run(text)[1].wall, 0.2, most=1)


def main():
    heading("Jobs")
    for part in (two_ranks, scaling, checkpoints, commands):
        part()
