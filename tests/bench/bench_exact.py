"""The exact task: the lifted TASEP's gap beside SciPy, its memory, and its worst-start t_mix."""
import itertools
import math
import os
import sys
import time

from harness import heading, row, run, timed

STUDY = "[s]\nmodel = lifted-tasep\ntask = exact\nalpha = 0.5\nsites = {}\ncompute = {}\n"


def scipy_gap(sites, alpha=0.5):
    """Prints the gap, and the CPU seconds of the solves alone: 6 eigenvalues of P^(2 sites + 1)
    with 30 vectors in a momentum sector, then a Rayleigh-Ritz step with P. To save a minute, three
    complex sectors and the real one that has the gap stand for the others of their kind."""
    import numpy as np
    from scipy.sparse import csr_matrix
    from scipy.sparse.linalg import LinearOperator, eigs

    # Occupations, with the active particle on site 0.
    others = itertools.combinations([1 << site for site in range(1, sites)], sites // 2 - 1)
    states = np.sort(np.fromiter(map(sum, others), np.int64)) + 1
    size = len(states)

    def seen_from(bits, site):
        return (bits >> site | bits << sites - site) & (1 << sites) - 1

    ahead = seen_from(np.where(states & 2, states, states + 1), 1)
    previous = np.log2(ahead).astype(np.int64)
    columns = np.searchsorted(states, np.stack([ahead, seen_from(ahead, previous)], axis=1))
    shifts = np.stack([np.ones_like(previous), previous + 1], axis=1)
    seconds, radius = 0, 0
    complex_share = (sites // 2 - 1) / 3
    for k, share in ((2, complex_share), (5, complex_share), (8, complex_share), (sites // 2, 2)):
        entries = [1 - alpha, alpha] * np.exp(2j * np.pi * k * shifts / sites)
        entries = entries if 2 * k % sites else entries.real.copy()
        matrix = csr_matrix((entries.ravel(), columns.ravel(), 2 * np.arange(size + 1)))

        def power(vector):
            for _ in range(2 * sites + 1):
                vector = matrix @ vector
            return vector

        start = time.process_time()
        vectors = eigs(LinearOperator(matrix.shape, power, dtype=matrix.dtype), 6, ncv=30, tol=1e-9,
                       v0=np.random.default_rng(k).random(size).astype(matrix.dtype))[1]
        basis = np.linalg.qr(vectors)[0]
        radius = max(radius, abs(np.linalg.eigvals(basis.conj().T @ (matrix @ basis))).max())
        seconds += share * (time.process_time() - start)
    print(1 - radius, seconds)


def main():
    heading("exact: the lifted TASEP at half filling")
    job, ours = run(STUDY.format(22, "gap"))
    one_thread = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    gap, seconds = map(float, timed([sys.executable, __file__, 22], env=one_thread).output.split())
    assert abs(job.summary("s")["gap"][0] - gap) < 1e-9
    row("gaps per CPU minute, 22 sites, beside SciPy's eigs", 60 / ours.cpu, 60 / seconds, least=3)
    # Memory follows the size of a sector; tests/stress measures it at 26 sites.
    growth = math.comb(25, 12) / math.comb(21, 10)
    idle = run(STUDY.format(4, "gap"))[1].megabytes
    row("MB a rank, scaled from 22 to 26 sites, beside 4 GB",
        idle + (ours.megabytes - idle) * growth, 4096, most=1)

    one, two = (run(STUDY.format(16, "t_mix"), ranks=ranks)[1].wall for ranks in (1, 2))
    row("worst-start t_mix a minute, 16 sites: 2 ranks, 1 rank", 60 / two, 60 / one, least=1.7)


if __name__ == "__main__":
    scipy_gap(int(sys.argv[1]))
