"""A spin glass whose chains each make more than 2^32 steps and flips."""
import pytest


def test_counts_pass_32_bits(job):
    study = "model = sk\nspins = 16\nbeta = 0.05\norder = sequential\n"
    done = job(f"[long]\n{study}chains = 4\nstride = 4.8e6\ndraws = 1000\nwarmup = 0\n"
               f"[short]\n{study}stride = 160\nwarmup = 100\n"
               f"[summed]\n{study}task = exact\ncompute = means\n").run()
    long, short, summed = (done.summary(name) for name in ("long", "short", "summed"))
    assert long["steps"][0] * long["acceptance"][0] > 4 * 2**32
    assert long["acceptance"][0] == pytest.approx(short["acceptance"][0], abs=1e-3)
    assert abs(long["energy_mean"][0] - summed["energy_mean"][0]) < 5 * long["energy_err"][0]
