"""mixlab analyze and the file readers, as a whole process, beside emcee, pandas, NumPy and SciPy,
whose start-up is not counted."""
import time
from pathlib import Path

import emcee
import h5py
import numpy as np
import pandas
from scipy.io import mmread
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


def best(arguments, isa=None):
    """The quickest of three."""
    return min(timed(arguments, env={"MIXLAB_ISA": isa} if isa else None) for _ in range(3))


def ours(*arguments, isa=None):
    return best(command("analyze", *arguments), isa).cpu


def theirs(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def against_emcee():
    heading("analyze on HDF5: million draws a CPU second, beside emcee.autocorr.integrated_time")
    for chains, draws, target in (32, 10 ** 6, 20), (1, 7 * 10 ** 6, 1), (3000, 3001, 1):
        x = series(chains, draws)
        source, millions = stored(x), x.size / 1e6
        beside = millions / theirs(emcee.autocorr.integrated_time, x.T, quiet=True)
        for isa in isas() if chains == 32 else [None]:
            row(f"{chains} chains of {draws} draws {isa or ''}", millions / ours(source, isa=isa),
                beside, least=target)


def observables(rows, columns):
    return {f"x{i}": x for i, x in enumerate(RANDOM.standard_normal((columns, rows)))}


def written(head, body, megabytes, name="data.txt"):
    """A file that repeats its body, as printing numbers is slower than all that is timed."""
    with open(FOLDER / name, "w", encoding="utf-8") as file:
        file.writelines([head, *[body] * round(megabytes * 1e6 / len(body))])
    return FOLDER / name


def csv(columns, **options):
    head, _, body = pandas.DataFrame(columns).to_csv(index=False, **options).partition("\n")
    return head + "\n", body


def tables():
    """Name, text, our options and pandas'."""
    six = {"float_format": "%.6g"}
    aligned = "".join("%14.8g %14.8g %14.8g \n" % tuple(x) for x in RANDOM.normal(size=(30011, 3)))
    yield "1 column, 17 digits", csv(observables(50021, 1)), [], {}
    yield ("4 columns and 8 interleaved chains, 6 digits",
           csv({"chain": np.arange(30000) % 8, **observables(30000, 4)}, **six), [], {})
    yield "200 columns, 6 digits", csv(observables(1009, 200), **six), [], {}
    yield ("7 columns as numpy.savetxt writes them",
           csv(observables(9001, 7), sep=" ", float_format="%.18e"), [], {"sep": " "})
    yield "3 aligned columns", ("a b c\n", aligned), [], {"sep": r"\s+"}
    yield ("a column of words", csv({"state": RANDOM.choice(["up", "down", "idle"], 200003)}),
           ["--states", "state"], {})
    yield "3 columns and an empty one", csv({**observables(30011, 3), "notes": ""}, **six), [], {}
    yield ("3 columns and a word beyond ASCII: no kernel",
           csv({**observables(30011, 3), "unit": "µs"}, **six), [], {})


def against_pandas():
    heading("analyze on text: megabytes a CPU second, beside pandas.read_csv, which only reads")
    for number, (case, text, options, their_options) in enumerate(tables()):
        plain = "no kernel" not in case
        path = written(*text, 250 if plain else 50)
        size = path.stat().st_size / 1e6
        beside = size / theirs(pandas.read_csv, path, **their_options)
        rate = size / ours(path, *options)
        row(case, rate, beside, least=10 if plain else 1)
        if number == 0:
            for isa in isas()[:-1]:
                row(f"  with {isa} kernels", size / ours(path, isa=isa), beside, least=1)
            # No reader is quicker than the copy out of the page cache.
            row("  beside the bound: dd", rate,
                size / best(["dd", f"if={path}", "of=/dev/null", "bs=256K"]).cpu)


def against_a_tenth(case, small, large, memory):
    few, many = (best(command("analyze", source)) for source in (small, large))
    row(f"{case}: CPU seconds", many.cpu, few.cpu, most=12)
    row(f"{case}: megabytes", many.megabytes, few.megabytes, most=memory)


def against_size():
    heading("analyze on ten times as much, beside a tenth")
    x = series(32, 10 ** 6)
    against_a_tenth("32 chains of 1e6 draws", stored(x[:, :10 ** 5], "small.h5"), stored(x), 1.1)
    text = csv(observables(10007, 10), float_format="%.6g")
    against_a_tenth("3e6 rows of 10", written(*text, 27, "small.txt"), written(*text, 270), 1.1)
    narrow, wide = (csv(observables(300, count), float_format="%.6g") for count in (400, 4000))
    against_a_tenth("6000 rows of 4000", written(*narrow, 22, "small.txt"), written(*wide, 220), 10)


def checked(model, key, path):
    """CPU seconds to read a file, verify it and build the model."""
    (FOLDER / "job.ini").write_text(f"[s]\nmodel = {model}\n{key} = {path}\n")
    return best(command("check", FOLDER / "job.ini")).cpu


def listed(head, *columns):
    path = FOLDER / "matrix.txt"
    path.write_text(head + "".join(map("{} {} {:.9g}\n".format, *(c.tolist() for c in columns))))
    return path


def transitions(states):
    """Each state moves on by 1 or by one of four other steps. The entries are shuffled."""
    start, step = np.divmod(RANDOM.permutation(5 * states), 5)
    return listed("%%MatrixMarket matrix coordinate real general\n"
                  f"{states} {states} {5 * states}\n",
                  start + 1, (start + 1 + step ** 4) % states + 1, np.full(5 * states, 0.2))


def against_scipy():
    heading("check on a model's file: million entries a CPU second, beside a reader alone")
    small = checked("matrix", "file", transitions(40000))
    path = transitions(400000)
    large = checked("matrix", "file", path)
    row("Matrix Market, 2e6 entries; scipy.io.mmread", 2 / large, 2 / theirs(mmread, path), least=1)
    row("  CPU seconds, beside a tenth", large, small, most=12)
    spins, glass = 2000, "sk\nbeta = 1"
    i, j = np.triu_indices(spins, 1)
    couplings = np.zeros((spins, spins))
    couplings[i, j] = couplings[j, i] = RANDOM.standard_normal(len(i))
    path = listed(f"{spins} {len(i)}\n", i + 1, j + 1, couplings[i, j])
    row("edge list, 2e6 entries; numpy.loadtxt", 2 / checked(glass, "couplings_file", path),
        2 / theirs(np.loadtxt, path, skiprows=1), least=1)
    np.savetxt(path, couplings, "%.9g")
    row("dense couplings, 4e6 entries; numpy.loadtxt", 4 / checked(glass, "couplings_file", path),
        4 / theirs(np.loadtxt, path), least=1)


def main():
    against_emcee()
    against_pandas()
    against_size()
    against_scipy()
