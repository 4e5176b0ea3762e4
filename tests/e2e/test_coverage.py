"""Errors are honest. The density mode travels round the ring, so its autocorrelation oscillates."""
import pytest

from intervals import assert_coverage


@pytest.mark.parametrize("model, settings", [
    ("model=tasep sites=12", "chains=16 draws=2000 stride=4"),
    ("model=lifted-tasep sites=12", "chains=2 start=packed")])
def test_intervals_cover_the_exact_values(job, model, settings):
    assert_coverage(job, model, settings, ["structure_factor", "density_mode"])


@pytest.mark.parametrize("keys", ["spins = 7\ncouplings = pm1",
                                  "spins = 6\nbeta = 0.5\nkernel = zdnam"])
def test_the_relaxation_bound_holds_for_fast_irreversible_sweeps(job, keys):
    done = job(f"[run]\nmodel = sk\n{keys}\norder = sequential\ninstance_seed = 1\n"
               "[exact]\ntask = exact\n[sampled]\nchains = 8\nseed = 1:40:1\n").run()
    bounds = done.summary("sampled")["relaxation_time_lower"]
    assert min(bounds) > 0 and sum(bounds > done.summary("exact")["relaxation_time"]) <= 2
