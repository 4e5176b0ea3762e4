"""Chains of more steps than 32 bits can count, in each kernel that tallies its own moves."""
import pytest


@pytest.mark.parametrize("keys, chains, steps, acceptance", [
    ("model = walk\nsites = 5", 1, 6e9, 4 / 5),
    ("model = walk\nsites = 1000", 16, 2.3e9, 999 / 1000),
    ("model = weights\nweights = 100, 101", 8, 2.3e9, 200 / 201),
], ids=["walker", "walkers in lanes", "weights in lanes"])
def test_moves_are_counted_past_32_bits(job, keys, chains, steps, acceptance):
    row = job(f"[s]\n{keys}\nchains = {chains}\ndraws = 100\nwarmup = 0\n"
              f"stride = {int(steps / 100)}").run().summary("s")
    assert row["acceptance"][0] == pytest.approx(acceptance, abs=1e-4)
