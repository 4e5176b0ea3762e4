"""Builds and checks the tutorial's plug-in, against a header that was built or installed."""
import subprocess

import numpy as np
from scipy.special import ellipk

from driver import table


def build_plugin(source, library, *flags):
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", *flags, "-o", library, source], check=True)


def assert_ising_is_right(output):
    sampled, exact = table(output, "sampled/summary"), table(output, "exact/summary")
    double = 2 * 0.3
    modulus = 2 * np.sinh(double) / np.cosh(double) ** 2
    slope = np.tanh(double)
    onsager = -(1 + 2 / np.pi * (2 * slope ** 2 - 1) * ellipk(modulus ** 2)) / slope
    for column, error, row, value in (("energy_mean", "energy_err", 1, onsager),
                                      ("energy_mean", "energy_err", 0, exact["energy_mean"][0]),
                                      ("energy_tau", "energy_tau_err", 0, exact["energy_tau"][0])):
        assert abs(sampled[column][row] - value) < 4.5 * sampled[error][row] < 0.3 * abs(value)
