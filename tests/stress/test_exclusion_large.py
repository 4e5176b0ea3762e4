"""The exclusion processes, and the tasks made for them, at their limits."""
import numpy as np
import pytest

from driver import capped


@pytest.mark.parametrize("model", ["ssep", "tasep", "lifted-tasep"])
def test_one_chain_counts_more_than_2_to_the_32_hops(job, model):
    summary = job(f"[s]\nmodel = {model}\nsites = 400\nparticles = 100\nchains = 1\n"
                  "stride = 6e6\ndraws = 1000\n").run().summary("s")
    assert summary["acceptance"][0] == pytest.approx(300 / 399, rel=1e-3)
    assert abs(summary["structure_factor_mean"][0] - 300 / 399) < 0.12


def test_a_million_trials_bracket_the_mixing_time(job):
    done = job("[run]\nmodel = ssep\nsites = 6\nboundary = walls\n[m]\ntask = mixing\n"
               "chains = 1e6\n[e]\ntask = exact\n").run(**capped(6, 120))
    bounds, exact = done.summary("m"), done.summary("e")["t_mix"][0]
    assert 0.8 * exact < bounds["t_mix_lower"][0] <= exact <= bounds["t_mix_upper"][0]


@pytest.mark.parametrize("model, sites, power, limit", [
    ("tasep", 16384, 2.5, 2 * 6.509189), ("lifted-tasep", 2048, 2, 2 * np.pi ** 2)])
def test_the_largest_bethe_gaps_are_near_their_limits(job, model, sites, power, limit):
    text = f"[s]\nmodel = {model}\ntask = bethe\nsites = {{}}\n"
    gap = job(text.format(sites)).run(**capped(2, 20)).summary("s")["gap_upper"][0]
    assert gap * sites ** power == pytest.approx(limit, rel=1e-3)
    refusal = job(text.format(sites + 2))("check", status=2, **capped(2, 2)).stderr
    assert f"to {sites} sites" in refusal
