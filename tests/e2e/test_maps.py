"""Orbits of the cat map and the geodesic flow, against their exact partitions."""
import json
import re

import numpy as np
import pytest
from driver import ROOT, Job, assert_same, capped, isas

KNOWN = json.loads((ROOT / "tests" / "data" / "maps.json").read_text())
CAT = KNOWN["cat two"]
T_REL = 0.5195217303088

STUDIES = """
[cat]
model = cat-map
[given]
model = cat-map
t_inf = 2
[geodesic]
model = geodesic-flow
[flow]
model = cat-flow
refinement = greedy
depth = 3
slabs = 10
[greedy]
model = cat-map
refinement = greedy
depth = 8
[l2]
model = cat-map
refinement = greedy
depth = 3
t_inf = l2
[negative]
model = cat-map
matrix = -1 -1 -1 0
depth = 3
[joined]
model = geodesic-flow
genus = 3
depth = 1
[sparse]
model = cat-map
refinement = greedy
depth = 10
chains = 2
draws = 500
"""


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    return Job(tmp_path_factory.mktemp("maps"), STUDIES).run()


def row(job, study):
    return {name: values[0] for name, values in job.summary(study).items()}


def assert_estimates(found, name, exact):
    error = found[name.removesuffix("_mean") + "_err"]
    assert abs(found[name] - exact) < 4.5 * error < 0.05 * abs(exact), name


@pytest.mark.parametrize("study, cells, beta_ratio, t_inf", [
    ("cat", 2, CAT["join"][0][2], T_REL),
    ("geodesic", 24, KNOWN["genus 2"]["join"][0][2], 0.5),
    ("flow", 70, dict(KNOWN["flow"])[10], T_REL),
    ("greedy", 76, CAT["greedy"][7][2], T_REL),
    ("l2", 7, CAT["greedy"][2][2], 1.93022149288),
    ("negative", 8, KNOWN["matrices"][3]["join"][3][2], 2 * T_REL),
    ("joined", 700, KNOWN["genus 3"]["join"][1][2], 0.5),
])
def test_orbits_give_the_exact_temperature(sampled, study, cells, beta_ratio, t_inf):
    found = row(sampled, study)
    assert found["cells"] == cells
    flagged = {name for name, flag in found.items() if name.endswith("_flag") and flag != "ok"}
    # The L2 time needs the fine cells, among which noise hides the relaxation time.
    assert flagged <= ({"relaxation_flag"} if study == "l2" else set())
    assert_estimates(found, "beta_ratio", beta_ratio)
    assert_estimates(found, "beta_eff", beta_ratio * t_inf)


def test_the_cat_map_by_default(sampled):
    found, p = row(sampled, "cat"), np.array(KNOWN["matrices"][1]["p"])
    assert_estimates(found, "x_mean", 0.5)
    assert found["lyapunov"] == pytest.approx(np.log((3 + 5 ** 0.5) / 2))
    gamma = np.log(p).mean() - np.log(p)
    for study, t_inf in (("cat", T_REL), ("given", 2)):
        energies = gamma / (t_inf * CAT["join"][0][2])
        assert_estimates(row(sampled, study), "effective_energy_mean", p @ energies)


@pytest.mark.parametrize("study, genus", [("geodesic", 2), ("joined", 3)])
def test_flight_time_and_lyapunov_exponent(sampled, study, genus):
    found = row(sampled, study)
    exact = KNOWN[f"genus {genus}"]["constants"]["h_metric_and_mean_free_time"]
    assert found["t_inf_from"] == "convention"
    assert found["flight_time_exact"] == pytest.approx(exact, rel=1e-14)
    assert_estimates(found, "flight_time_mean", exact)
    assert found["lyapunov"] == pytest.approx(1, abs=1e-4)


def test_too_few_visits_are_flagged_and_the_advice_works(sampled, job):
    found = row(sampled, "sparse")
    assert found["beta_ratio_flag"] == "sparse" and np.isnan(found["beta_ratio"])
    draws = re.search(r"about (\S+) draws", found["advice"])[1]
    text = STUDIES[STUDIES.index("[sparse]"):].replace("500", draws)
    assert row(job(text).run(), "sparse")["beta_ratio_flag"] == "ok"


def test_too_many_cells_are_refused(job):
    for model, key, value in (("cat-map", "depth", 20), ("cat-flow", "slabs", 32769)):
        done = job(f"[s]\nmodel = {model}\n{key} = {value}\n")("check", status=2, **capped(0.5, 2))
        assert f"key {key}: at most 65536 cells" in done.stderr


def test_the_most_cells_are_counted(job):
    done = job("[s]\nmodel = cat-flow\nslabs = 32768\nchains = 3\ndraws = 1e5\n")
    visits = done.run(**capped(2, 8)).read("s/point/cells/visits")
    assert len(visits) == 65536 and visits.sum() == 3e5
    assert visits[::2].sum() / 3e5 == pytest.approx(KNOWN["matrices"][1]["p"][0], abs=0.005)


def test_a_stride_past_32_bits_is_the_power_of_the_matrix(job):
    stride = 2 ** 33 + 1
    done = job(f"[run]\nmodel = cat-map\nchains = 1\n[a]\nstride = {stride}\ndraws = 3\n"
               f"[b]\nstride = {3 * stride}\ndraws = 1\n").run()
    assert done.read("a/point/trace/x")[0, 2] == done.read("b/point/trace/x")[0, 0]


def test_ranks_and_instruction_sets_change_no_bit(tmp_path):
    text = ("[run]\nchains = 19\ndraws = 300\nrefinement = greedy\ndepth = 9\n"
            "[cat]\nmodel = cat-flow\n[geodesic]\nmodel = geodesic-flow\n")
    one = Job(tmp_path, text, "one").run()
    two = Job(tmp_path, text, "two").run(ranks=2, env={"MIXLAB_ISA": isas()[0]})
    assert_same(one.output, two.output)


def test_fine_partitions_keep_the_exact_relaxation_time(job):
    text = ("[s]\nmodel = cat-map\ntask = exact\ncompute = gap\nmatrix = 30 1 29 1\n"
            "refinement = greedy\nmax_cells = 300, 3000\n")
    assert job(text).run().summary("s")["t_inf"] == pytest.approx(0.5 / np.arccosh(15.5), rel=1e-12)


def test_the_induced_chain_has_the_known_times(job):
    text = ("[run]\nmodel = cat-map\ntask = exact\nrefinement = greedy\ndepth = 0, 3, 9\n"
            "[relaxation]\n[l2]\nt_inf = l2\n")
    done = job(text).run()
    assert done.summary("relaxation")["t_inf"] == pytest.approx(T_REL, rel=1e-6)
    found = done.summary("l2")
    assert found["t_inf"] == pytest.approx([T_REL, 1.93022149288, 4.91158377464], rel=1e-6)
    assert found["beta_ratio"][1:] == pytest.approx([CAT["greedy"][m - 1][2] for m in (3, 9)])
