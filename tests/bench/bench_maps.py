"""Reach and speed of refinements and orbits."""
import math

from driver import isas
from harness import baseline, heading, row, run

# The keys of each orbit, and the steps of mixlab and of the plain loop.
ORBITS = {"cat": ("model = cat-map\npartition = five", 5e7, 2e7),
          "flow": ("model = cat-flow", 4e7, 2e7),
          "cells": ("model = cat-map\ndepth = 8", 4e7, 1e7),
          "geodesic": ("model = geodesic-flow", 1e7, 2e6)}


def refine(model, ranks=None, isa=None, **keys):
    """The cells reached, and the timing."""
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    job, timing = run(f"[s]\nmodel = {model}\ntask = refine\n{lines}", ranks=ranks, isa=isa)
    summary = job.summary("s")
    assert summary["beta_ratio_flag"][0] == "ok"
    return summary["cells"][0], timing


def greedy(start_up):
    def cost(model, most, **keys):
        cells, timing = refine(model, refinement="greedy", max_cells=f"{most:.0f}", **keys)
        return 1e9 * (timing.cpu - start_up) / cells * keys.get("slabs", 1)

    heading("Greedy rounds, ns a cell")
    usual = cost("cat-map", 1.2e6)
    row("cat, 1.3e7 cells beside 1.1e6", cost("cat-map", 1.3e7), usual, most=1.2)
    row("cat, sequential ties beside together", cost("cat-map", 1e6, ties="sequential"), usual)
    row("-7 2 4 -1 in 1e6 slabs, beside one", cost("cat-flow", 1e12, matrix="-7 2 4 -1", slabs=1e6),
        cost("cat-map", 1e6, matrix="-7 2 4 -1"), most=1.2)
    row("genus 3, 1e8 cells beside 1e7", cost("geodesic-flow", 1e8, genus=3),
        cost("geodesic-flow", 1e7, genus=3), most=1.2)
    cells, timing = refine("geodesic-flow", refinement="greedy", max_cells=2 ** 28 + 100)
    row("genus 2, cells beside 2^28", cells, 2 ** 28, least=1)
    row(f"genus 2, MB beside 2 GB ({timing.cpu:.1f} s)", timing.megabytes, 2000, most=1)


def counted_joins(start_up):
    def seconds(model, depth, **keys):
        """Of one of 10 points, as a single one is lost in the start-up."""
        return (refine(model, depth=depth, seed="1:10:1", **keys)[1].cpu - start_up) / 10

    heading("Counted joins, with every level stored")
    for model, plain, depth, keys in (("cat-map", "torus", 100000, {}),
                                      ("interval", "interval", 5000, {"ratio": 0.49})):
        row(f"{model}, levels a second to depth {depth}", depth / seconds(model, depth, **keys),
            baseline("maps", plain, depth))
        row(f"{model}, seconds at depth 1e5 beside 1e4", seconds(model, 100000, **keys),
            seconds(model, 10000, **keys), most=12)


def streamed_joins(start_up):
    """A cell takes 27 additions and 26 multiplications, which the same bits forbid to fuse."""
    heading("Geodesic joins, cells of one side a second")
    plain = baseline("maps", "join", 8)
    for isa in isas():
        cells, timing = refine("geodesic-flow", isa=isa, depth=9)
        rate = cells / 12 / (timing.cpu - start_up)
        row(f"genus 2, depth 9, {isa}, beside plain recursion", rate, plain, least=2)
    row("beside the core's peak, at 53 operations a cell", rate, baseline("maps", "peak", 1e8) / 53)
    for genus, depth in ((2, 8), (7, 5), (100, 3)):
        cells, timing = refine("geodesic-flow", genus=genus, depth=depth)
        row(f"genus {genus}, depth {depth}, beside that at depth 9",
            cells / (8 * genus - 4) / (timing.cpu - start_up), rate)
    rates = []
    for ranks in (1, 2):
        cells, timing = refine("geodesic-flow", ranks=ranks, depth=9)
        idle = refine("geodesic-flow", ranks=ranks, depth=0)[1]
        rates.append(cells / 12 / (timing.wall - idle.wall))
    row("genus 2, depth 9, two ranks beside one", rates[1], rates[0], least=1.85)


def orbits(start_up):
    def rate(keys, steps, chains=64, isa=None, stride=1):
        draws = math.ceil(steps / chains / stride)
        text = f"[s]\n{keys}\nchains = {chains}\ndraws = {draws}\nstride = {stride}\n"
        return chains * draws * stride / (run(text, isa=isa)[1].cpu - start_up)

    heading("Orbits with cells and all estimators, steps a second, beside a plain loop")
    for name, (keys, steps, plain_steps) in ORBITS.items():
        plain = baseline("maps", name, plain_steps)
        for isa in isas():
            row(f"{name}, 64 chains, {isa}", rate(keys, steps, isa=isa), plain,
                least=3 if isa == "avx512" else 1)
        for chains in (1, 3, 17, 200):
            for isa, share in ((isas()[-1], 2), ("baseline", 4)):
                row(f"{name}, {chains} chains, {isa}", rate(keys, steps / share, chains, isa),
                    plain, least=1)
        # With few draws the estimators cost little, and the orbit itself shows.
        row(f"{name}, a draw every 64 steps", rate(keys, 2 * steps, stride=64), plain, least=1)
        row(f"{name}, ns a step for 10 times the draws", 1e9 / rate(keys, 2.5 * steps),
            1e9 / rate(keys, steps / 4), most=1.2)


def main():
    start_up = refine("cat-map", depth=0)[1].cpu
    greedy(start_up)
    counted_joins(start_up)
    streamed_joins(start_up)
    orbits(start_up)
