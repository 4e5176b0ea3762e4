"""The task refine, against independently computed tables."""
import json

import numpy as np
import pytest
from driver import ROOT, Job, assert_same, capped, isas, table

KNOWN = json.loads((ROOT / "tests" / "data" / "maps.json").read_text())
PARTITIONS, GENERA = ("two", "four", "five"), (2, 3, 4, 5)
RATIOS = sorted({ratio for ratio, _, _ in KNOWN["interval"]})
PHI = (1 + 5 ** 0.5) / 2


def study(name, model, **keys):
    lines = [f"[{name}]", f"model = {model}", "task = refine"]
    return "\n".join(lines + [f"{key} = {value}" for key, value in keys.items()]) + "\n"


@pytest.fixture(scope="module")
def refined(tmp_path_factory):
    greedy = {"refinement": "greedy"}
    text = study("join", "cat-map", partition="two, four, five", depth=1000)
    text += study("greedy", "cat-map", partition="two, four, five", max_cells=170000, **greedy)
    text += study("sequential", "cat-map", ties="sequential", max_cells=20728, **greedy)
    text += study("flow", "cat-flow", slabs="1, 2, 10, 100", depth=3, **greedy)
    text += study("interval", "interval", ratio=", ".join(RATIOS), depth=1000)
    text += study("range", "interval", ratio="0.5, 0.99", depth=100000, t_inf=1)
    text += study("given", "cat-map", depth=2, t_inf=3)
    text += study("overflow", "cat-map", matrix="10000 1 9999 1", **greedy)
    text += study("rounds", "geodesic-flow", genus="2:5:1", max_cells=1048700, **greedy)
    text += study("octave", "geodesic-flow", genus="2:5:1", max_cells=2 ** 17, **greedy)
    for genus in GENERA:
        depth = len(KNOWN[f"genus {genus}"]["join"]) - 1
        text += study(f"genus{genus}", "geodesic-flow", genus=genus, depth=depth)
    for i, known in enumerate(KNOWN["matrices"]):
        text += study(f"join{i}", "cat-map", matrix=known["matrix"], depth=200)
        text += study(f"greedy{i}", "cat-map", matrix=known["matrix"], max_cells=25000, **greedy)
    return Job(tmp_path_factory.mktemp("refine"), text).run()


def levels(job, point):
    return table(job.output, f"{point}/levels")


def assert_rows(found, rows):
    for level, cells, beta in rows:
        assert found["level"][level] == level
        assert cells in (None, found["cells"][level])
        assert found["beta_ratio"][level] == pytest.approx(beta, rel=2e-12)


def test_cat_joins_reach_the_published_limits(refined):
    summary = refined.summary("join")
    assert summary["beta_ratio"] == pytest.approx([0.3462622129, 0.4244985052, 0.3462622129],
                                                  abs=5e-11)
    assert summary["log10_cells"] == pytest.approx([418.2527584185, 418.6022434207, 418.670733699])
    assert summary["t_inf"] == pytest.approx(0.5195217303088, rel=1e-12)
    assert summary["beta_eff"] == pytest.approx(summary["t_inf"] * summary["beta_ratio"])
    assert set(summary["t_inf_from"]) == {"relaxation"} and set(summary["beta_eff_flag"]) == {"ok"}
    for name in PARTITIONS:
        assert_rows(levels(refined, f"join/partition={name}"), KNOWN[f"cat {name}"]["join"])


def test_a_given_time_scale_is_used(refined):
    summary = refined.summary("given")
    assert summary["t_inf_from"][0] == "given"
    assert summary["beta_eff"][0] == pytest.approx(3 * 0.4560511641019)


def test_greedy_rounds_give_the_lucas_numbers(refined):
    lucas = [3, 4]
    while lucas[-1] < 167761:
        lucas.append(lucas[-1] + lucas[-2])
    for name in PARTITIONS:
        found = levels(refined, f"greedy/partition={name}")
        assert list(found["cells"][1:]) == lucas[0 if name == "two" else 2:]
        assert_rows(found, KNOWN[f"cat {name}"]["greedy"])
    excess = found["beta_ratio"][-6:] - 0.2392613046152
    assert excess[:-1] / excess[1:] == pytest.approx(PHI, rel=1e-3)


def test_the_greedy_limit_depends_on_the_tie_rule(refined):
    found = levels(refined, "sequential/point")
    assert_rows(found, [(31, 178, 0.2337877154444), (found["level"][-1], 20728, 0.2152495649455)])


@pytest.mark.parametrize("i", range(len(KNOWN["matrices"])))
def test_other_matrices(refined, i):
    known, summary = KNOWN["matrices"][i], refined.summary(f"join{i}")
    assert summary["beta_ratio"][0] == pytest.approx(known["join_limit"], rel=1e-12)
    assert summary["t_inf"][0] == pytest.approx(known["t_rel"], rel=1e-12)
    assert refined.read(f"join{i}/point/rectangles/measure")[:2] == pytest.approx(known["p"])
    assert_rows(levels(refined, f"join{i}/point"), known["join"])
    found = levels(refined, f"greedy{i}/point")
    assert_rows(found, known["greedy"])
    middle = found["beta_ratio"][(found["cells"] >= 400) & (found["cells"] < 4000)]
    assert [middle.min(), middle.max()] == pytest.approx(known["range"], abs=6e-5)


def test_other_matrices_with_slabs_and_both_tie_rules(job):
    """The values come from a search of every candidate, in arithmetic of 120 digits."""
    known = {"-7 2 4 -1": [[48, 700, 0.2094697211674], [60, 700, 0.2206467475567]],
             "0 1 -1 -4": [[17, 609, 0.1799112829232], [17, 602, 0.1846305329124]],
             "100 -99 -99 98": [[68, 700, 0.3221520603521], [68, 700, 0.3221520603521]]}
    done = job("".join(study(f"s{i}", "cat-flow", matrix=matrix, slabs=7, refinement="greedy",
                             ties="together, sequential", max_cells=700)
                       for i, matrix in enumerate(known))).run()
    for i, rows in enumerate(known.values()):
        found = [done.summary(f"s{i}")[name] for name in ("level", "cells", "beta_ratio")]
        assert np.transpose(found) == pytest.approx(np.array(rows), rel=1e-12)


def test_overflow_is_flagged_and_the_advice_works(refined, job):
    summary, found = refined.summary("overflow"), levels(refined, "overflow/point")
    assert summary["beta_ratio_flag"][0] == "infeasible" and np.isnan(summary["beta_ratio"][0])
    assert f"set depth = {found['level'][-1]} " in summary["advice"][0]
    text = study("s", "cat-map", matrix="10000 1 9999 1", refinement="greedy",
                 depth=found["level"][-1])
    assert job(text).run().summary("s")["beta_ratio"][0] == pytest.approx(found["beta_ratio"][-1])


def test_flow_and_interval(refined):
    assert refined.summary("flow")["beta_ratio"] == pytest.approx([b for _, b in KNOWN["flow"]],
                                                                  rel=1e-11)
    for ratio, depth, beta in KNOWN["interval"]:
        point = refined.summary("interval")["point"][RATIOS.index(ratio)]
        found = levels(refined, f"interval/{point}")["beta_ratio"][depth]
        assert found == pytest.approx(beta, rel=1e-10, abs=0)
    assert np.isnan(refined.summary("interval")["beta_eff"]).all()


def test_beta_outside_the_range_of_a_double_is_flagged(refined):
    summary = refined.summary("range")
    assert np.isnan(summary["beta_ratio"]).all() and np.isnan(summary["beta_eff"]).all()
    assert {*summary["beta_ratio_flag"], *summary["beta_eff_flag"]} == {"infeasible"}
    assert "below 1e-308" in summary["advice"][0] and "above 1e308" in summary["advice"][1]
    assert summary["entropy"] == pytest.approx([1e5 * np.log(2), 5600.153435])


def test_thin_pieces_are_stored_only_while_they_keep_their_digits(refined):
    found = table(refined.output, "range/ratio=0.99/rectangles")
    lengths = np.array([1.0])
    for level in range(found["level"][-1] + 1):
        assert found["measure"][found["level"] == level] == pytest.approx(lengths, rel=1e-6, abs=0)
        lengths = np.kron([0.99, 0.01], lengths)
    assert level == 4


def columns(found):
    return np.column_stack([found["cells"], found["entropy"], found["beta_ratio"]])


@pytest.mark.parametrize("genus", GENERA)
def test_geodesic_joins_diverge(refined, genus):
    known, found = KNOWN[f"genus {genus}"], levels(refined, f"genus{genus}/point")
    assert columns(found) == pytest.approx(np.array(known["join"]), rel=2e-12)
    assert (np.diff(np.log(found["beta_ratio"])) > np.log(known["growth"])).all()
    summary = refined.summary(f"genus{genus}")
    assert (summary["t_inf"][0], summary["t_inf_from"][0]) == (0.5, "convention")


@pytest.mark.parametrize("genus", GENERA)
def test_geodesic_greedy_rounds(refined, genus):
    known, point = KNOWN[f"genus {genus}"], f"rounds/genus={genus}"
    found = columns(levels(refined, point))
    assert found[:20] == pytest.approx(np.array(known["greedy"]), rel=2e-12)
    powers = np.array(known["powers"])
    assert found[np.searchsorted(found[:, 0], powers[:, 0])] == pytest.approx(powers, rel=1e-10)
    doublings, last = table(refined.output, f"{point}/doublings"), refined.summary("octave")
    names = ("mean_beta_ratio", "least_beta_ratio", "greatest_beta_ratio")
    assert 2 ** doublings["log2_cells"][0] >= found[0, 0]
    for start, *figures in known["doublings"][:3]:
        row = list(doublings["log2_cells"]).index(start)
        assert [doublings[name][row] for name in names] == pytest.approx(figures, abs=5e-4)
        if start == 16:
            assert [last[name][genus - 2] for name in names] == pytest.approx(figures, abs=1e-4)


def test_large_genera(job):
    """The values come from cross ratios of angles in the disk, in extended precision."""
    done = job(study("join", "geodesic-flow", genus="17, 4096", depth=1) +
               study("greedy", "geodesic-flow", genus="17, 4096", refinement="greedy", depth=4))
    done.run()
    assert columns(done.summary("join")) == pytest.approx(np.array(
        [[34188, 8.227224863806, 7.122491196711], [2146795572, 13.82472323608, 138.9413290882]]),
        rel=1e-10)
    assert columns(done.summary("greedy")) == pytest.approx(np.array(
        [[792, 6.671311814997, 0.08977850611609], [196584, 12.18557027448, 0.08267552951406]]),
        rel=1e-10)


def test_greedy_means_hardly_depend_on_the_genus(refined):
    means = refined.summary("rounds")["mean_beta_ratio"]
    assert means.max() / means.min() < 1.03


def pictures(job, point, level):
    found = table(job.output, f"{point}/rectangles")
    return {name: found[name][found["level"] == level]
            for name in ("measure", "bounds", "corners") if name in found}


def test_cat_rectangles_are_the_known_ones(refined):
    known = np.array(KNOWN["cat n11"]) @ [1, PHI]
    found = pictures(refined, "greedy/partition=two", 4)
    assert found["bounds"].reshape(-1, 4) == pytest.approx(known, abs=1e-14)


@pytest.mark.parametrize("i", range(len(KNOWN["matrices"])))
def test_stored_corners_tile_the_torus(refined, i):
    found = pictures(refined, f"join{i}/point", 1)
    first = found["corners"][:, 0]
    edges = np.stack([found["corners"][:, 1] - first, found["corners"][:, 3] - first], axis=2)
    assert abs(np.linalg.det(edges)) == pytest.approx(found["measure"])
    shifts = np.mgrid[-4:5, -4:5].reshape(2, -1).T
    points = np.random.default_rng(1).random((50, 1, 1, 2)) + shifts[:, None] - first
    within = np.einsum("rij,psrj->psri", np.linalg.inv(edges), points)
    assert (((within >= 0) & (within < 1)).all(axis=3).sum(axis=(1, 2)) == 1).all()


@pytest.mark.parametrize("genus", GENERA)
def test_the_disk_has_the_known_constants(refined, genus):
    known, point = KNOWN[f"genus {genus}"]["constants"], f"genus{genus}/point"
    assert list(refined.read(f"{point}/polygon/partner")) == known["sigma"]
    sides = refined.read(f"{point}/polygon/sides") @ [1, 1j]
    assert abs(sides[:, 0]) == pytest.approx(known["vertex_radius"], rel=1e-14)
    assert sides[:-1, -1] == pytest.approx(sides[1:, 0])
    found = pictures(refined, point, 0)
    assert found["bounds"][0, 0, 0] == pytest.approx(-known["alpha"], rel=1e-14)
    assert found["measure"][:2] * known["total_measure"] == pytest.approx(
        [known["mu_short"], known["mu_long"]], rel=1e-14)
    found = pictures(refined, point, 1)
    chord = abs(np.sin((found["bounds"][:, 0, :, None] - found["bounds"][:, 1, None, :]) / 2))
    cross_ratio = chord[:, 0, 0] * chord[:, 1, 1] / (chord[:, 0, 1] * chord[:, 1, 0])
    assert np.log(cross_ratio) == pytest.approx(found["measure"] * known["total_measure"])


def test_ranks_and_instruction_sets_change_no_bit(tmp_path):
    text = study("join", "geodesic-flow", depth=7)
    text += study("greedy", "geodesic-flow", refinement="greedy", depth=500)
    one = Job(tmp_path, text, "one").run()
    for isa in isas()[:2]:
        two = Job(tmp_path, text, isa).run(ranks=2, env={"MIXLAB_ISA": isa})
        assert_same(one.output, two.output)


@pytest.mark.parametrize("model, keys, limit", [
    ("cat-map", {"matrix": "10000 9999 9999 9998"}, 100000),
    ("interval", {}, 100000),
    ("geodesic-flow", {}, 14),
    ("geodesic-flow", {"genus": 4096}, 3),
])
def test_the_deepest_joins_start_and_deeper_ones_are_refused(job, model, keys, limit):
    deepest = job(study("s", model, **keys, depth=limit))
    assert deepest("run", "--set", "run.time_limit=0.2s", status=None,
                   **capped(2, 4)).returncode in (0, 75)
    deeper = job(study("s", model, **keys, depth=limit + 1))
    assert f"is {limit}, so lower depth" in deeper("check", status=2, **capped(0.5, 2)).stderr


def test_the_most_greedy_cells_need_only_memory(job):
    text = study("s", "geodesic-flow", refinement="greedy", max_cells="{}")
    told = job(text.format(12 * 10 ** 9))("check", status=2, env={"SLURM_MEM_PER_NODE": "1000"})
    assert "needs 56 GB of memory" in told.stderr
    told = job(text.format(12 * 10 ** 9 + 12))("check", status=2, **capped(0.5, 2))
    assert "the limit is 1.2e+10 cells" in told.stderr


@pytest.mark.parametrize("model, keys, words", [
    ("cat-map", {"matrix": "1 1 0 1"}, "not hyperbolic"),
    ("cat-map", {"matrix": "0 1 1 0"}, "not hyperbolic"),
    ("cat-flow", {"matrix": "3 1 1 1"}, "not unimodular"),
    ("cat-map", {"matrix": "10001 1 10000 1"}, "10000"),
    ("cat-map", {"matrix": "2 1 1"}, "4 entries"),
    ("cat-map", {"matrix": "2.5 1 1.5 1"}, "whole numbers"),
    ("cat-map", {"matrix": "3 1 2 1", "partition": "five"}, "partition = two"),
    ("cat-map", {"refinement": "greedy", "depth": 60}, "memory"),
    ("cat-map", {"refinement": "greedy", "max_cells": "1e12"}, "lower max_cells"),
    ("cat-map", {"partition": "five", "max_cells": 4}, "already has 5 cells"),
    ("cat-map", {"t_inf": "l2"}, "task = exact"),
    ("geodesic-flow", {"genus": 1}, "genus = 2 or more"),
    ("geodesic-flow", {"depth": 30}, "lower depth"),
    ("geodesic-flow", {"t_inf": "relaxation"}, "no exact relaxation time"),
    ("interval", {"ratio": 1}, "ratio"),
])
def test_refusals(job, model, keys, words):
    assert words in job(study("bad", model, **keys))("check", status=2).stderr
