"""The reference rows of `task = exact` that take minutes, and its memory at 26 sites."""
import os

import numpy as np

from driver import assert_same
from exact_reference import (REFERENCE, check_lifted_mixing, check_lifted_spectra, near, only,
                             study)


def test_lifted_spectra_to_20_sites(job):
    check_lifted_spectra(job, [row for row in REFERENCE["lifted_spectrum"] if row["L"] > 14])


def test_lifted_mixing_at_14_sites(job):
    check_lifted_mixing(job, REFERENCE["lifted_t_mix"][1:])


def test_the_sieve_agrees_with_every_start(job):
    chains = [("lifted-tasep", dict(sites=15, particles=6, alpha=0.3)),
              ("lifted-tasep", dict(sites=13, particles=4, boundary="walls", reversal=0.05)),
              ("tasep", dict(sites=14, boundary="walls")), ("ssep", dict(sites=16)),
              ("sk", dict(spins=12, beta=1.2, field=0.3, order="sequential"))]
    done = job("".join(study(f"{compute}{k}", model, compute=compute, epsilon="0.05, 0.7", **keys)
                       for k, (model, keys) in enumerate(chains)
                       for compute in ("t_mix", "distances"))).run(ranks=2)
    for k, chain in enumerate(chains):
        some, every = done.summary(f"t_mix{k}"), done.summary(f"distances{k}")
        assert list(some["t_mix"]) == list(every["t_mix"]), chain
        assert np.isnan(some["t_separation"][0]), chain


def test_lifted_sectors_at_22_and_24_sites(job):
    done = job(study("s", "lifted-tasep", sites="22, 24", compute="gap")).run(ranks=2)
    for row in REFERENCE["lifted_sector"]:
        value = [done.read(f"s/sites={row['L']}/sectors/{part}")[row["momentum"]]
                 for part in ("real", "imaginary")]
        assert np.abs(value) == near(row["eigenvalue"])


def test_26_sites_fit_in_4_gb(job):
    large = job(study("s", "lifted-tasep", sites=26, compute="gap"))
    process = large.start()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and usage.ru_maxrss * 1024 < 4e9
    assert only(large, "s")["gap_flag"] == "ok"


def test_long_marches_survive_many_stops(job):
    text = (study("blocks", "lifted-tasep", sites=14, start="packed")
            + study("formula", "shuffle", cards=100000)
            + study("squaring", "sk", spins=9, beta=4, compute="t_mix")
            + study("parts", "sk", spins=26))
    broken, stops = job(text), 0
    while broken.run("--set", f"run.time_limit={1 + stops // 8}s", ranks=1 + stops % 2,
                     status=None).done.returncode == 75:
        stops += 1
    assert stops > 1 and broken.done.returncode == 0
    assert_same(job(text).run().output, broken.output)
