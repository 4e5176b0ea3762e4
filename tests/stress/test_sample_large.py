"""One chain past 2^31 and 2^32 draws, and honest errors over many cold instances."""
import numpy as np

from intervals import assert_no_outliers


def test_a_chain_is_extended_past_2_to_the_31_and_32_draws(job):
    done = job("[run]\nmodel = walk\nsites = 9\n[exact]\ntask = exact\n"
               "[long]\nchains = 1\nstride = 1\nwarmup = 7\n")
    errors = []
    for draws in 2 ** 31 + 1001, 2 ** 32 + 1001:
        done.run("--set", f"long.draws={draws}")
        row, exact = done.summary("long"), done.summary("exact")
        assert row["steps"] == draws + 7 and row["position_flag"] == "ok"
        assert abs(row["position_mean"] - exact["position_mean"]) < 4 * row["position_err"]
        assert abs(row["position_tau"] - exact["position_tau"]) < 4 * row["position_tau_err"]
        assert draws / 2 - 1001 < done.read("long/point/acf/lag")[-1] <= draws / 2
        errors.append(row["position_err"][0])
    assert abs(errors[0] / errors[1] - np.sqrt(2)) < 0.01


def test_cold_glasses_have_no_unflagged_outliers(job):
    assert_no_outliers(job, "spins = 7\nbeta = 3\nfield = 0.3\ninstance_seed = 1:100:1", timed=60)
