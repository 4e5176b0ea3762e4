"""Checks of `task = exact` against the independent values in data/exact.json."""
import json

import numpy as np
from pytest import approx

from driver import ROOT

REFERENCE = json.loads((ROOT / "tests" / "data" / "exact.json").read_text())


def near(value):
    return approx(value, rel=1e-9, abs=1e-9)


def study(name, model, **keys):
    keys = {"model": model, "task": "exact", **keys}
    return f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())


def only(done, name):
    """The one summary row of a study."""
    return {column: values[0] for column, values in done.summary(name).items()}


def run_rows(job, rows, make):
    """Runs make(name, row) for every row in one job; yields the job, name, result and row."""
    done = job("".join(make(f"s{i}", row) for i, row in enumerate(rows))).run()
    return [(done, f"s{i}", only(done, f"s{i}"), row) for i, row in enumerate(rows)]


def lifted(compute):
    return lambda name, row: study(name, "lifted-tasep", sites=row["L"], alpha=row["alpha"],
                                   compute=compute)


def check_lifted_spectra(job, rows):
    for done, name, got, row in run_rows(job, rows, lifted("gap, tau")):
        assert got["gap"] == near(row["abs_gap"])
        assert got["structure_factor_tau"] == near(row["tau_int_S"])
        leaders = [done.read(f"{name}/point/sectors/{part}") for part in ("real", "imaginary")]
        assert np.hypot(*leaders) == near(np.hypot(*np.transpose(row["top_by_momentum"])))


def check_lifted_mixing(job, rows):
    for _, _, got, row in run_rows(job, rows, lifted("t_mix")):
        assert got["t_mix"] == row["tmix_quarter"]
    for _, _, got, row in run_rows(job, rows, lifted("t_mix\nepsilon = 1/e")):
        assert got["t_mix"] == row["tmix_1_over_e"]
