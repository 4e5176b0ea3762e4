"""The exclusion processes through the command line."""
import csv

import numpy as np
import pytest

from driver import ROOT, assert_same, isas

KEYS = ("model", "sites", "particles", "boundary", "alpha", "reversal")


def study(name, **keys):
    return f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items() if value)


def assert_within(summary, column, error, expected, expected_error=0):
    scale = np.hypot(summary[error], expected_error)
    assert np.all(np.abs(summary[column] - expected) < 4.5 * scale), (column, summary)


def test_means_and_taus_match_independent_values(job):
    """A tau with no error comes from a transition matrix or a closed form, the others from long
    runs of a separate program."""
    with open(ROOT / "tests" / "data" / "exclusion_taus.csv") as file:
        cases = list(csv.DictReader(file))
    done = job("[run]\ndraws = 12000\ntrace = no\n" + "".join(
        study(f"case{i}", **{key: case[key] for key in KEYS}) for i, case in enumerate(cases)
    )).run()
    for i, case in enumerate(cases):
        summary, name = done.summary(f"case{i}"), case["observable"]
        sites, particles = int(case["sites"]), int(case["particles"])
        assert_within(summary, "structure_factor_mean", "structure_factor_err",
                      (sites - particles) / (sites - 1))
        assert_within(summary, "density_mode_mean", "density_mode_err", 0)
        assert_within(summary, f"{name}_tau", f"{name}_tau_err", float(case["tau"]),
                      float(case["tau_err"]))
        assert summary[f"{name}_tau_err"] < 0.08 * float(case["tau"]), case
        # A hop needs a hole ahead, and between walls also a site ahead.
        targets = sites if case["boundary"] == "walls" else sites - 1
        assert summary["acceptance"] == pytest.approx((sites - particles) / targets, rel=0.01)


def test_a_packed_start_is_forgotten(job):
    models = ("ssep", "tasep", "lifted-tasep")
    done = job("[run]\nsites = 21\nparticles = 6\nboundary = ring, walls\nstart = packed\n"
               "draws = 2000\n" + "".join(study(model, model=model) for model in models)).run()
    for model in models:
        summary = done.summary(model)
        assert np.all(summary["warmup"] > 0)
        assert_within(summary, "structure_factor_mean", "structure_factor_err", 15 / 20)


def test_one_particle_or_one_hole_has_a_constant_structure_factor(job):
    summary = job(study("s", model="ssep", sites=7, particles="1, 6", draws=500)).run().summary("s")
    assert list(summary["structure_factor_flag"]) == ["constant", "constant"]
    assert summary["structure_factor_mean"] == pytest.approx([1, 1 / 6])


def test_every_instruction_set_writes_the_same_file(job):
    text = ("[run]\nsites = 40, 300\ndensity = 0.05, 0.5\nboundary = ring, walls\nchains = 35\n"
            "draws = 40\nstride = 1, 211\n"
            + study("ssep", model="ssep")
            + study("tasep", model="tasep", reversal="0, 0.01")
            + study("lifted", model="lifted-tasep", reversal="0, 0.01"))
    first, *others = [job(text).run(env={"MIXLAB_ISA": isa}).output for isa in isas()]
    for other in others:
        assert_same(first, other)


def test_lifting_example_shows_the_three_exponents(job):
    text = (ROOT / "configs" / "lifting.ini").read_text()
    done = job(text).run("--set", "run.sites=16:64:*2", "--set", "run.draws=4000")
    for name, exponent in ("reversible", 3.07), ("driven", 2.63), ("lifted", 1.52):
        assert done.read(f"{name}/fits/exponent")[0] == pytest.approx(exponent, abs=0.15)


@pytest.mark.parametrize("keys, words", [
    (dict(model="ssep"), ["sites"]),
    (dict(model="ssep", sites=7), ["3.5", "whole number", "particles = 4"]),
    (dict(model="ssep", sites=10, density=0.33), ["density", "3.3", "particles = 3"]),
    (dict(model="ssep", sites=10, density=0.5, particles=5), ["only one"]),
    (dict(model="ssep", sites=10, particles=11), ["do not fit"]),
    (dict(model="ssep", sites=10, particles=10), ["nothing ever moves"]),
    (dict(model="ssep", sites=10, reversal=0.1), ["reversal"]),
    (dict(model="ssep", sites="1e8"), ["sites"]),
    (dict(model="tasep", sites=10, particles=1), ["periodic", "two or more"]),
    (dict(model="tasep", sites=10, reversal=1), ["reversal below 1"]),
    (dict(model="lifted-tasep", sites=10, alpha="0"), ["reducible", "alpha between"]),
    (dict(model="lifted-tasep", sites=10, alpha=1), ["reducible", "alpha between"]),
])
def test_refusals_give_the_cause_and_the_remedy(job, keys, words):
    message = job(study("s", **keys))("check", status=2).stderr
    assert all(word in message for word in words), message
