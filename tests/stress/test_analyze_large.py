"""mixlab analyze and the file readers at their limits, and past 2^32 draws."""
import zlib

import h5py
import numpy as np
import pytest

from driver import capped, mixlab, table


def analyzed(folder, *arguments, gigabytes=0.5):
    mixlab("analyze", *arguments, "-o", "result.h5", "--overwrite", cwd=folder,
           **capped(gigabytes, 120))
    return {name: cells[0] for name, cells in table(folder / "result.h5", "data/summary").items()}


def refusal(folder, *arguments, gigabytes=0.5):
    return mixlab("analyze", *arguments, cwd=folder, status=2, **capped(gigabytes, 10)).stderr


def test_more_than_2_to_the_32_draws(tmp_path):
    """Only the last chunk is not zero, so an index that wraps round would miss them."""
    length, chunks = 2 ** 22, 2 ** 10 + 1
    last = np.random.default_rng(1).integers(100, size=length)
    zeros = zlib.compress(bytes(length))
    with h5py.File(tmp_path / "data.h5", "w") as file:
        x = file.create_dataset("x", (length * chunks,), "i1", chunks=(length,), compression="gzip")
        for chunk in range(chunks - 1):
            x.id.write_direct_chunk((chunk * length,), zeros)
        x[-length:] = last
    assert analyzed(tmp_path, "data.h5:/x")["draws"] == length * chunks
    row = analyzed(tmp_path, "data.h5:/x", "--warmup", 2 ** 32)
    assert row["x_mean"] == pytest.approx(last.mean(), rel=1e-12)


def test_observables(tmp_path):
    x = np.random.default_rng(1).standard_normal((300, 4097))
    np.savetxt(tmp_path / "past.txt", x, "%.4f")
    np.savetxt(tmp_path / "at.txt", x[:, 1:], "%.4f")
    assert "more than 4096" in refusal(tmp_path, "past.txt")
    assert analyzed(tmp_path, "at.txt")["column_4096_mean"] == pytest.approx(x[:, -1].mean(),
                                                                             abs=1e-4)


def test_chains(tmp_path):
    rows = [f"{chain},{chain % 2}\n" for chain in range(2 ** 19 + 1)]
    (tmp_path / "past.csv").write_text("".join(["chain,x\n", *rows]))
    (tmp_path / "at.csv").write_text("".join(["chain,x\n", *rows[1:]]))
    assert "exceeds 524288" in refusal(tmp_path, "past.csv", gigabytes=2.5)
    assert analyzed(tmp_path, "at.csv", gigabytes=2.5)["chains"] == 2 ** 19


def test_states(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file.update({"at/s": np.arange(2 ** 20), "past/s": np.arange(2 ** 20 + 1)})
    assert "more than 1048576" in refusal(tmp_path, "data.h5:/past/s", "--states", "s", gigabytes=1)
    assert analyzed(tmp_path, "data.h5:/at/s", "--states", "s", gigabytes=1)["cells"] == 2 ** 20


def test_draws_that_a_row_lasts_for(tmp_path):
    options = "--time", "t", "--dt", 1
    (tmp_path / "at.txt").write_text("t x\n0 1\n10000000 2\n")
    (tmp_path / "past.txt").write_text("t x\n0 1\n10000001 2\n")
    assert "raise --dt" in refusal(tmp_path, "past.txt", *options)
    assert analyzed(tmp_path, "at.txt", *options)["draws"] == 10 ** 7 + 1


def test_length_of_a_line(tmp_path):
    for name, length in ("at.txt", 2 ** 24), ("past.txt", 2 ** 24 + 1):
        (tmp_path / name).write_text("x\n" + "1".rjust(length) + "\n" + "1\n" * 99)
    assert "past.txt:2: the line is longer" in refusal(tmp_path, "past.txt")
    assert analyzed(tmp_path, "at.txt")["draws"] == 100


def test_sizes_of_a_sparse_matrix(job, tmp_path):
    """At a limit, the reader goes on to find that the entries are missing."""
    for sizes, message in [("10000000 10000000 100000000", "cut short"),
                           ("10000001 10000001 1", "from 1 to 10000000"),
                           ("9 9 100000001", "from 0 to 100000000")]:
        (tmp_path / "p.mtx").write_text(f"%%MatrixMarket matrix coordinate real general\n{sizes}\n")
        done = job("[s]\nmodel = matrix\nfile = p.mtx\n")("check", status=2, **capped(0.5, 2))
        assert message in done.stderr
