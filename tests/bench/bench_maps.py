"""Reach and speed of refinements and orbits."""
import math

from driver import isas
from harness import baseline, heading, row, run


def refine(model, ranks=None, isa=None, **keys):
    """The cells reached, and the timing."""
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    job, timing = run(f"[s]\nmodel = {model}\ntask = refine\n{lines}", ranks=ranks, isa=isa)
    summary = job.summary("s")
    assert summary["beta_ratio_flag"][0] == "ok"
    return summary["cells"][0], timing


def greedy(start_up):
    heading("Greedy rounds")
    costs = []
    for most in (1.2e6, 1.3e7):
        cells, timing = refine("cat-map", refinement="greedy", max_cells=f"{most:.0f}")
        costs.append(1e9 * (timing.cpu - start_up.cpu) / (cells * math.log2(cells)))
    row("cat, ns/(n log2 n) at 1.3e7 cells beside 1.1e6", costs[1], costs[0], most=1.5)
    cells, timing = refine("geodesic-flow", refinement="greedy", max_cells=2 ** 28 + 100)
    row("genus 2, cells beside 2^28", cells, 2 ** 28, least=1)
    row(f"genus 2, MB beside 2 GB ({timing.cpu:.1f} s)", timing.megabytes, 2000, most=1)


def joins(start_up):
    heading("Genus-2 join, cells of one side a second")
    plain = baseline("maps", "join", 8)
    for isa in isas():
        cells, timing = refine("geodesic-flow", isa=isa, depth=9)
        row(f"depth 9, {isa}, beside plain recursion", cells / 12 / (timing.cpu - start_up.cpu),
            plain, least=2)
    rates = []
    for ranks in (1, 2):
        cells, timing = refine("geodesic-flow", ranks=ranks, depth=9)
        idle = refine("geodesic-flow", ranks=ranks, depth=0)[1]
        rates.append(cells / 12 / (timing.wall - idle.wall))
    row("depth 9, two ranks beside one, less start-up", rates[1], rates[0], least=1.85)


def orbits(start_up):
    heading("Orbits with cells and all estimators, steps a second, beside a plain loop")
    models = {"cat": ("cat-map\npartition = five", 5e7), "geodesic": ("geodesic-flow", 3e7)}
    for name, (model, steps) in models.items():
        plain = baseline("maps", name, 5e7 if name == "cat" else 5e6)
        cases = [(64, isa) for isa in isas()] + [(chains, None) for chains in (1, 3, 17, 200)]
        for chains, isa in cases:
            draws = int(steps / chains / (1 if chains > 3 else 4))
            _, timing = run(f"[s]\nmodel = {model}\nchains = {chains}\ndraws = {draws}\n", isa=isa)
            row(f"{name}, {chains} chains, {isa or isas()[-1]}",
                chains * draws / (timing.cpu - start_up.cpu), plain,
                least=3 if chains == 64 and isa != "baseline" else 1)
        # With few draws the estimators cost little, and the orbit itself shows.
        _, timing = run(f"[s]\nmodel = {model}\nstride = 64\ndraws = {int(steps / 1024)}\n")
        row(f"{name}, 64 chains, a draw every 64 steps", 4 * steps / (timing.cpu - start_up.cpu),
            plain)


def main():
    start_up = refine("cat-map", depth=0)[1]
    greedy(start_up)
    joins(start_up)
    orbits(start_up)
