"""mixlab analyze, as a whole process, beside emcee and pandas, whose start-up is not counted."""
import time
from pathlib import Path

import emcee
import h5py
import numpy as np
import pandas
from scipy.signal import lfilter

from driver import command, isas
from harness import SCRATCH, heading, row, timed

FOLDER = Path(SCRATCH.name)
RANDOM = np.random.default_rng(1)


def series(chains, draws):
    return lfilter([1], [1, -0.9], RANDOM.standard_normal((chains, draws)))


def stored(x, name="data.h5"):
    with h5py.File(FOLDER / name, "w") as file:
        file["x"] = x
    return f"{FOLDER / name}:/x"


def ours(*arguments, isa=None):
    """The best CPU time of three."""
    return min(timed(command("analyze", *arguments), env={"MIXLAB_ISA": isa} if isa else None).cpu
               for _ in range(3))


def theirs(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def megabytes(source):
    return timed(command("analyze", source)).megabytes


def against_emcee():
    heading("analyze on HDF5: million draws a CPU second, beside emcee.autocorr.integrated_time")
    for chains, draws, target in (32, 10 ** 6, 20), (1, 7 * 10 ** 6, 1), (3000, 3001, 1):
        x = series(chains, draws)
        source, millions = stored(x), x.size / 1e6
        beside = millions / theirs(emcee.autocorr.integrated_time, x.T, quiet=True)
        for isa in isas() if chains == 32 else [None]:
            row(f"{chains} chains of {draws} draws {isa or ''}", millions / ours(source, isa=isa),
                beside, least=target)


def against_length():
    heading("analyze on 10 times the draws, beside 32 chains of 1e5")
    x = series(32, 10 ** 6)
    long, short = stored(x), stored(x[:, :10 ** 5], "short.h5")
    row("CPU seconds", ours(long), ours(short), most=12)
    row("megabytes", megabytes(long), megabytes(short), most=1.1)


def against_pandas():
    heading("analyze on text: megabytes a CPU second, beside pandas.read_csv alone")
    path = FOLDER / "data.csv"
    chain = np.arange(500000) % 8
    cases = [("1 column, 17 digits", {"x": series(1, 10 ** 6)[0]}, None, []),
             ("4 columns and a chain, 6 digits",
              {"chain": chain, **dict(enumerate(series(4, len(chain))))}, "%.6g", []),
             ("200 columns, 6 digits", dict(enumerate(series(200, 10000))), "%.6g", []),
             ("a column of words", {"state": RANDOM.choice(["up", "down", "idle"], 3 * 10 ** 6)},
              None, ["--states", "state"])]
    for case, columns, digits, options in cases:
        frame = pandas.DataFrame(columns).rename(
            columns=lambda name: f"x{name}" if isinstance(name, int) else name)
        frame.to_csv(path, index=False, float_format=digits)
        size = path.stat().st_size / 1e6
        row(case, size / ours(path, *options),
            size / min(theirs(pandas.read_csv, path) for _ in range(3)), least=1)


def main():
    against_emcee()
    against_length()
    against_pandas()
