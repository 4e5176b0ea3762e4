"""Text for figures and their file names. Whatever comes from the file passes through `plain`."""
from __future__ import annotations

import math
import re
from typing import Any, Iterable

from .results import Row, Study

LONGEST = 48
SYMBOLS = {
    "alpha": r"pullback $\alpha$",
    "beta": r"inverse temperature $\beta$",
    "beta_eff": r"effective $\beta$",
    "beta_ratio": r"$\beta/t_\infty$",
    "mean_beta_ratio": r"mean $\beta/t_\infty$",
    "least_beta_ratio": r"least $\beta/t_\infty$",
    "greatest_beta_ratio": r"greatest $\beta/t_\infty$",
    "binder": "Binder ratio",
    "overlap": "overlap $q$",
    "m2": "$m^2$",
    "q2": "$q^2$",
    "q4": "$q^4$",
    "x2": "$x^2$",
    "x4": "$x^4$",
    "l2": "$L^2$",
    "t_inf": r"$t_\infty$",
    "t_mix": r"$t_\mathrm{mix}$",
}
SUFFIXES = {
    "_mean": "mean {}",
    "_tau": r"$\tau$ of {}",
    "_lower": "{}, lower bound",
    "_upper": "{}, upper bound",
    "_start": "{}, given start",
}
SELF_EXPLAINING = ("kernel", "algorithm", "refinement")
LETTERS = {"alpha": "α", "beta": "β"}


def plain(text: str) -> str:
    """Text that matplotlib draws as it stands, on one line and of bounded length."""
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    if len(text) > LONGEST:
        text = text[:LONGEST - 1] + "…"
    return text.replace("$", r"\$")


def file_name(text: str) -> str:
    """A name that stays in its folder, and that no command takes for an option."""
    safe = re.sub(r"^[.-]|[^\w.-]", "_", text)
    return safe.encode()[:120].decode(errors="ignore")


def quantity(name: str, units: str = "1") -> str:
    if units not in ("1", ""):
        return f"{quantity(name)} [{plain(units)}]"
    if name in SYMBOLS:
        return SYMBOLS[name]
    for suffix, form in SUFFIXES.items():
        if name.endswith(suffix):
            return form.format(quantity(name[:-len(suffix)]))
    return plain(name.replace("_", " ") if re.fullmatch("[a-z_]+", name) else name)


def column(study: Study, name: str) -> str:
    return quantity(name, study.summary[name].units)


def settings(pairs: Iterable[tuple[str, Any]]) -> str:
    def one(key: str, value: Any) -> str:
        if key in SELF_EXPLAINING:
            return plain(value)
        text = f"{value:.8g}" if isinstance(value, float) else value
        return plain(f"{LETTERS.get(key, key)} = {text}")

    return ", ".join(one(key, value) for key, value in pairs)


def point(row: Row) -> str:
    return settings(row.settings(row.study.swept))


def heading(study: Study) -> str:
    return plain(study.name) + (f" ({plain(study.model)}, {plain(study.task)})"
                                if study.model else "")


def with_error(value: float, error: float) -> str:
    """The value to the second digit of its error, or to four digits if it has none."""
    if not 0 < error < math.inf:
        return f"{value:.4g}"
    digits = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:.{digits}f} ± {error:.{digits}f}"
