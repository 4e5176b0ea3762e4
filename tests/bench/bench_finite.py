"""The shuffle, a user's matrix and a user's weights, beside the plain loops of finite.c."""
from pathlib import Path

import grid
import numpy as np
from harness import SCRATCH, baseline, heading, row

RANDOM = np.random.default_rng(1)


def matrix_file(states, width):
    """Each state goes to itself, to the next and to others at random."""
    path = Path(SCRATCH.name) / f"matrix-{states}.mtx"
    with path.open("w") as file:
        file.write("%%MatrixMarket matrix coordinate real general\n"
                   f"{states} {states} {states * width}\n")
        for state in range(states):
            shifts = [0, 1, *(2 + RANDOM.choice(states - 2, width - 2, replace=False))]
            for shift, share in zip(shifts, RANDOM.dirichlet(np.ones(width))):
                file.write(f"{state + 1} {(state + shift) % states + 1} {share:.17g}\n")
    return path


def weights_file(states):
    path = Path(SCRATCH.name) / f"weights-{states}.txt"
    np.savetxt(path, RANDOM.lognormal(size=states))
    return path


def weights_keys(path, kernel, candidates):
    return f"model = weights\nfile = {path}\nkernel = {kernel}\ncandidates = {candidates}"


def beside_plain_code():
    grid.heading("Shuffle, matrix and weights")
    for cards in (5, 52, 1001):
        grid.compare(f"{cards} cards", f"model = shuffle\ncards = {cards}",
                     "finite", "shuffle", "-", cards)
    for states, width in ((3, 3), (101, 101), (5003, 5)):
        path = matrix_file(states, width)
        grid.compare(f"matrix of {states} states, {width} a row", f"model = matrix\nfile = {path}",
                     "finite", "matrix", "-", path)
    for kernel, candidates, states in (
            ("metropolis", 1, 5003), ("barker", 1, 7), ("hastings", 1, 5003), ("hobs", 3, 5003),
            ("homs", 6, 37), ("hops", 3, 5003), ("hops", 100, 5003), ("zdnam", 3, 5003),
            ("zdnam", 12, 37)):
        path = weights_file(states)
        grid.compare(f"{states} weights, {kernel} {candidates}",
                     weights_keys(path, kernel, candidates), "finite", kernel, candidates, path)


def the_program():
    heading("Million steps per CPU second of hops-lp, beside plain C for its closed form")
    path = weights_file(37)
    keys = weights_keys(path, "hops-lp", 3)
    row("37 weights, hops-lp 3", grid.rate(keys, 3, 1, 1e5, grid.start_up(keys)) / 1e6,
        baseline("finite", "hops", 3, path, 1, grid.SECONDS) / 1e6)


def scaling():
    heading("CPU seconds at ten times the size, beside those at the smaller one")
    large, small = (grid.seconds_for(f"model = shuffle\ncards = {cards}", 3, 64 * cards, 64)
                    for cards in (20030, 2003))
    row("20,030 cards, at equal sweeps", large, small, most=12)
    path = weights_file(5003)
    large, small = (grid.seconds_for(weights_keys(path, "hops", candidates), 1, 1000, 64)
                    for candidates in (1000, 100))
    row("hops with 1000 candidates", large, small, most=12)


def main():
    beside_plain_code()
    the_program()
    scaling()
