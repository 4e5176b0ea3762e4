"""Over 1000 seeds of a real chain, two-sigma intervals cover the exact values as they should."""
import numpy as np


def test_means_and_taus_of_a_thinned_tasep(job):
    """The density mode travels round the ring, so its autocorrelation oscillates."""
    done = job("""
        [sampled]
        model = tasep
        sites = 12
        seed = 1:1000:1
        chains = 16
        draws = 2000
        stride = 4
        warmup = 0
        trace = no
        [exact]
        model = tasep
        sites = 12
        task = exact
        """).run()
    sampled, exact = done.summary("sampled"), done.summary("exact")
    for name in "structure_factor", "density_mode":
        assert set(sampled[f"{name}_flag"]) == {"ok"}
        for value, error in ("mean", "err"), ("tau", "tau_err"):
            miss = sampled[f"{name}_{value}"] - exact[f"{name}_{value}"]
            covered = np.mean(abs(miss) < 2 * sampled[f"{name}_{error}"])
            assert 0.92 <= covered <= 0.98, (name, value)
