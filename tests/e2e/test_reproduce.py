"""`make reproduce`, on its quickest configurations."""
import re
import sys

import h5py
import numpy as np
import pytest

from driver import ENVIRONMENT, MIXLAB, ROOT

sys.path.insert(0, str(ROOT / "scripts"))
import reproduce  # noqa: E402
from mixlab_slides import findings, huntsman, krauth  # noqa: E402


def cells(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()
            if re.match(r"\| [a-z-]*[a-z] ", line)]


DOCUMENTED = cells((ROOT / "docs" / "reproduce.md").read_text())


def test_each_configuration_exists_and_is_documented():
    for name in (name for deck in reproduce.DECKS for name in deck.checks):
        assert (ROOT / "configs" / f"{name}.ini").exists()
        assert any(line[0] == name for line in DOCUMENTED)


def test_verdicts_come_from_the_result_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    deck = findings.Deck("Quick", {"shuffle-cutoff": krauth.shuffle,
                                   "lie-matrices": huntsman.matrices})
    drawn = []
    monkeypatch.setattr(reproduce, "DECKS", [deck])
    monkeypatch.setattr(reproduce.command, "main", lambda arguments: drawn.extend(arguments))
    assert reproduce.main([MIXLAB]) == 0
    assert drawn == ["output/shuffle-cutoff.h5", "output/lie-matrices.h5"]
    printed = cells(capsys.readouterr().out)[1:]
    assert printed == [line for line in DOCUMENTED if line[0] in deck.checks]

    with h5py.File("output/shuffle-cutoff.h5", "r+") as file:
        file["spectrum/cards=7/spectrum/multiplicity"][1] += 1
        file["cutoff/summary/stopping_time_mean"][-1] = np.nan
    monkeypatch.setattr(reproduce, "run_and_draw", lambda mixlab, name: 0)
    assert reproduce.main([MIXLAB]) == 1
    assert [line[1] for line in cells(capsys.readouterr().out) if line[-1] == "FAILED"] == [
        "Their multiplicities", "Mean stopping time, 10000 cards"]


@pytest.mark.parametrize("value, passed", [(0.34626, True), (0.34636, False), (np.nan, False)])
def test_four_decimals_mean_four(value, passed):
    assert findings.decimals("", 0.3463, [0.3463, value]).passed == passed
