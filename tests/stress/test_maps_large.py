"""The maps at the sizes that take too long for every day."""
import json

import numpy as np
import pytest
from driver import ROOT, assert_same, table

KNOWN = json.loads((ROOT / "tests" / "data" / "maps.json").read_text())


def test_estimated_beta_covers_the_exact_value(job):
    """Real orbits, in 47 cells, with about 400 visits to the rarest."""
    found = job("[s]\nmodel = cat-map\nrefinement = greedy\ndepth = 7\nchains = 2\ndraws = 12500\n"
                "trace = no\nseed = 1:1000:1\n").run().summary("s")
    exact = KNOWN["cat two"]["greedy"][6][2]
    for name, value in (("beta_ratio", exact), ("beta_eff", exact * 0.5195217303088)):
        covered = np.mean(abs(found[name] - value) < 2 * found[f"{name}_err"])
        print(name, covered)
        assert 0.92 <= covered <= 0.98


def test_cat_greedy_past_ten_million_cells(job):
    found = job("[s]\nmodel = cat-map\ntask = refine\nrefinement = greedy\ndepth = 33\n")
    found = found.run().summary("s")
    assert found["cells"][0] == 12752043  # a Lucas number
    assert found["beta_ratio"][0] - 0.2392613046152 == pytest.approx(1.716e-7, rel=1e-3)


def test_geodesic_greedy_doublings_to_2_27(job):
    done = job("[s]\nmodel = geodesic-flow\ntask = refine\nrefinement = greedy\ngenus = 2:5:1\n"
               f"max_cells = {2 ** 27}\n").run()
    names = ("mean_beta_ratio", "least_beta_ratio", "greatest_beta_ratio")
    for genus in range(2, 6):
        found = table(done.output, f"s/genus={genus}/doublings")
        for start, *figures in KNOWN[f"genus {genus}"]["doublings"][1:]:
            row = list(found["log2_cells"]).index(start)
            assert [found[name][row] for name in names] == pytest.approx(figures, abs=1e-4)
    means = done.summary("s")["mean_beta_ratio"]
    assert means.max() / means.min() < 1.03


def test_a_deep_join_continues_to_the_same_bits(job):
    text = "[s]\nmodel = geodesic-flow\ntask = refine\ndepth = 9\n"
    whole, broken = job(text).run(), job(text)
    statuses = []
    while 0 not in statuses:
        statuses.append(broken("run", "--set", "run.time_limit=1s", status=None).returncode)
        assert statuses[-1] in (0, 75) and len(statuses) < 100
    assert_same(whole.output, broken.output)
    beta = whole.read("s/point/levels/beta_ratio")
    law = KNOWN["genus 2"]["growth"] * (9 / 8) ** 0.5  # beta grows like sqrt(m) G^m
    assert beta[9] / beta[8] == pytest.approx(law, rel=3e-3)
