"""Single flips of the spin glass, in whole-process steps per CPU second."""
from functools import cache
from statistics import geometric_mean

from driver import isas
from harness import baseline, heading, row, run

SIZES = (64, 100, 256, 1000, 4096)
LEAST = {"sequential": 9, "random": 2.6}
LEAST_MEAN = {"sequential": 12, "random": 3.5}
SECONDS = 0.6


@cache
def scalar(order, spins, beta):
    program = "sk-seq" if order == "sequential" else "sk"
    return baseline("baseline", program, spins, beta, int(min(1.5e7, 4e9 / spins)))


def rate(spins, steps, isa=None, sweeps=16, chains=64, replicas=None, **keys):
    """Run for about `steps` steps in all, with a draw every `sweeps` sweeps."""
    draws = max(round(steps / ((replicas or chains) * sweeps * spins)), 2)
    keys = dict(model="sk", spins=spins, chains=chains, stride=sweeps * spins, draws=draws,
                warmup=0, trace="no", **keys)
    job, timing = run("[sk]\n" + "".join(f"{key} = {keys[key]}\n" for key in keys), isa=isa)
    return job.summary("sk")["steps"][0] / timing.cpu


def compare(label, order, spins, least, expected, beta=1, **keys):
    """`expected` is a guess of the ratio, which sets the length of the run. Large sizes run
    longer, as drawing their couplings is timed here and not in the baseline."""
    beside = scalar(order, spins, beta)
    steps = SECONDS * (1 + spins / 1500) * expected * beside
    ours = rate(spins, steps, order=order, beta=beta, **keys)
    return row(f"{order}, {spins} spins{label}", ours, beside, least)


def headline(isa, share):
    heading(f"sk, {isa}: 64 chains, beta = 1, a draw every 16 sweeps, beside baseline.c")
    for order in LEAST:
        ratios = [compare("", order, spins, share * LEAST[order], 1.4 * share * LEAST_MEAN[order],
                          isa=isa) for spins in SIZES]
        row(f"{order}, geometric mean", geometric_mean(ratios), 1, share * LEAST_MEAN[order])


def other_settings():
    heading("sk: other settings, beside baseline.c")
    for spins in (64, 256, 1024, 4096):
        compare(", 1 chain", "sequential", spins, 2, 3, chains=1)
    for order, expected in (("sequential", 6), ("random", 2)):
        for chains in (1, 3, 17, 200)[order == "sequential":]:
            compare(f", {chains} chains", order, 333, 1, expected if chains > 3 else 2,
                    chains=chains)
        for beta in (0.2, 3):
            compare(f", beta = {beta}", order, 333, 1, expected, beta=beta)
        compare(", field = 0.5", order, 333, 1, expected, field=0.5)
        compare(", barker", order, 333, 1, expected, kernel="barker")
        compare(", baseline kernels", order, 333, 1, 1, isa="baseline")


def workloads():
    heading("sk, sequential: beside the plain kernel")
    for spins in (64, 256):
        steps = SECONDS * 20 * scalar("sequential", spins, 1)
        plain = rate(spins, steps, order="sequential")
        row(f"{spins} spins, 4 ladders of 16 betas",
            rate(spins, steps, order="sequential", chains=4, replicas=64, tempering="yes",
                 beta="0.5:2:0.1"), plain, 0.8)
        row(f"{spins} spins, a draw every sweep",
            rate(spins, steps / 2, order="sequential", sweeps=1), plain, 0.5)
    many = rate(32, 2e9, order="sequential", chains=4, replicas=40000, samples=10000)
    row("32 spins, 10000 samples of 4 chains, beside one", many,
        rate(32, 3e8, order="sequential", chains=4), 0.7)
    row("the same, beside one sample of 64 chains", many, rate(32, 1e9, order="sequential"))


def main():
    for isa, share in (("avx512", 1), ("avx2", 2 / 3)):
        if isa in isas():
            headline(isa, share)
    other_settings()
    workloads()
