"""The walks, the oscillator and the rods, beside the plain loops of toys.c."""
import grid
from harness import baseline, heading, row

OSCILLATORS = ("metropolis", "factorized", "consensus", "lifted", "lifted-factorized",
               "bounded-lifted", "zig-zag", "factorized-zig-zag", "bounded-zig-zag",
               "bounded-factorized-zig-zag", "bundled-zig-zag", "direct", "thermostat")
RODS = ("metropolis", "forward", "lifted", "event-chain", "factor-field")


def beside_plain_code():
    grid.heading("Walks, oscillator and rods")
    for name in ("walk", "lifted-walk"):
        grid.compare(f"{name}, 301 sites", f"model = {name}\nsites = 301",
                     "toys", "walk", name, 301)
    for name, beta in (*((name, 1) for name in OSCILLATORS), ("lifted", 0.2), ("zig-zag", 3)):
        grid.compare(f"{name}, beta {beta}",
                     f"model = oscillator\nalgorithm = {name}\nbeta = {beta}",
                     "toys", "oscillator", name, beta)
    for name in RODS:
        grid.compare(f"37 rods, {name}", f"model = rods\nrods = 37\nalgorithm = {name}",
                     "toys", "rods", name, 37)


def beside_the_hardware():
    """A scalar draw waits 4 cycles for the one before, which gives the clock. The bounds are for a
    core that does 4 vector operations of 512 bits a cycle, or 6 on integers; the operations of a
    step are counted in the source."""
    clock = 4 * baseline("toys", "generator", "-", "-", 4096, 0.2)
    heading("Million steps per CPU second of 64 chains, beside the bound of the arithmetic units")
    for case, keys, steps_per_cycle in (
            ("walk: 18 operations for 16 chains", "model = walk\nsites = 301", 4 * 16 / 18),
            ("oscillator: 83 operations for 8 chains", "model = oscillator", 4 * 8 / 83),
            ("rods: 25 operations on integers", "model = rods\nrods = 301", 6 / 25)):
        bound = clock * steps_per_cycle
        ours = grid.rate(keys, 64, 4096, bound / 2, grid.start_up(keys), seconds=0.3)
        row(case, ours / 1e6, bound / 1e6)


def scaling():
    heading("CPU seconds for ten times the rods beside those for the fewer, at equal sweeps")
    for name in ("metropolis", "event-chain"):
        large, small = (grid.seconds_for(f"model = rods\nrods = {rods}\nalgorithm = {name}", 3,
                                         8 * rods, 64) for rods in (100030, 10003))
        row(f"{name}, 100,030 rods", large, small, most=12)


def main():
    beside_plain_code()
    beside_the_hardware()
    scaling()
