"""The walks, the oscillator and the rods, beside the plain loops of toys.c."""
from harness import baseline, heading, row, run


def rate(keys, chains, steps, isa=None, stride=256):
    job, timing = run(f"[s]\n{keys}\nchains = {chains}\nstride = {stride}\n"
                      f"draws = {int(steps / stride / chains)}", isa=isa)
    return job.summary("s")["steps"][0] / timing.cpu / 1e6


def main():
    heading("Walks, oscillator and rods: million steps per CPU second, beside a plain loop")
    cases = [(name, f"model = {name}\nsites = 300", 300, 2e9) for name in ("walk", "lifted-walk")]
    cases += [(name, f"model = oscillator\nalgorithm = {name}", 1, 3e8)
              for name in ("metropolis", "lifted", "zig-zag")]
    for name, keys, parameter, steps in cases:
        plain = baseline("toys", name, parameter, 1e8) / 1e6
        row(f"{name}, 64 chains", rate(keys, 64, steps), plain, least=4)
        for chains, isa in ((1, None), (3, None), (17, None), (64, "avx2"), (64, "baseline")):
            ours = rate(keys, chains, steps / 4, isa)
            row(f"{name}, {chains} chains {isa or ''}", ours, plain, least=1)
    for rods in (11, 300):
        ours = rate(f"model = rods\nrods = {rods}", 64, 1e8, stride=16 * rods)
        row(f"{rods} rods, metropolis", ours, baseline("toys", "rods", rods, 1e8) / 1e6, least=1)
