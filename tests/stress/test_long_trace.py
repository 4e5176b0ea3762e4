"""A trace with more elements than 32 bits can count."""
import shutil

import h5py
import numpy as np
import pytest

BLOCK = 1 << 24


@pytest.mark.parametrize("bits", [31, 32])
def test_a_trace_past_an_int_holds_every_draw(job, tmp_path, bits):
    draws = (1 << bits) + 1000
    if shutil.disk_usage(tmp_path).free < 17 * draws:
        pytest.skip(f"needs {17 * draws / 1e9:.0f} GB of disk")
    done = job(f"[s]\nmodel = walk\nsites = 9\nchains = 1\nstride = 1\ndraws = {draws}\n"
               "trace = yes").run(timeout=3600)
    mean = done.summary("s")["position_mean"][0]
    with h5py.File(done.output) as file:
        done.output.unlink()
        trace, total = file["s/point/trace/position"], 0
        assert trace.shape == (1, draws) and trace.dims[1][0][-1] == draws - 1
        for first in range(0, draws, BLOCK):
            block = trace[0, first:first + BLOCK + 1]
            assert np.abs(np.diff(block)).max() == 1
            total += block[:BLOCK].sum()
    assert mean == pytest.approx(total / draws, rel=1e-10)
