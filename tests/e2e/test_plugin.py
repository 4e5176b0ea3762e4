"""Models in shared libraries."""
from pathlib import Path

import pytest

from driver import MIXLAB, ROOT, assert_same, mixlab
from plugins import assert_ising_is_right, build_plugin

SOURCE = (ROOT / "examples" / "ising.c").read_text()
SMALL = "[s]\nmodel = ising.so\nside = 4\ndraws = 300\nchains = 6"


@pytest.fixture
def plugin(tmp_path):
    def build(old="", new=""):
        assert old in SOURCE
        (tmp_path / "ising.c").write_text(SOURCE.replace(old, new))
        include = Path(MIXLAB).parent / "include"
        build_plugin(tmp_path / "ising.c", tmp_path / "ising.so", f"-I{include}")
        return tmp_path / "ising.so"
    return build


def test_the_tutorial_meets_onsagers_energy(job, plugin):
    assert "Energy per spin" in mixlab("help", plugin()).stdout
    assert_ising_is_right(job((ROOT / "examples" / "ising.ini").read_text()).run().output)


def test_a_plugin_gets_ranks_and_extension(job, plugin):
    plugin()
    more = ("--set", "s.draws=500")
    assert_same(job(SMALL).run(ranks=2).run(*more).output, job(SMALL).run(*more).output)


def test_other_code_does_not_continue_stored_chains(job, plugin):
    plugin()
    done = job(SMALL).run()
    plugin("4 * n - 8", "2 * n - 4")
    assert "contents of plugin have changed" in done("run", status=2).stderr


@pytest.mark.parametrize("old, new, cause", [
    ("MX_MODEL_VERSION", "99", "model version 99"),
    ("mixlab_model", "other_model", "defines no"),
    (".step = step, ", "", "`step`"),
    ("beta", "seed", "mixlab's own"),
    ('"m2"', '"a/b"', "observable 1"),
    ("mx_exp", "mx_absent", "mx_absent"),
])
def test_a_faulty_plugin_is_refused_by_line(job, plugin, old, new, cause):
    plugin(old, new)
    told = job(SMALL)("run", status=2).stderr
    assert cause in told and ".ini:2:" in told
