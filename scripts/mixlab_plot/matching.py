"""Finds, in the other studies of a file, the exact values of what a row estimates."""
from __future__ import annotations

import math
from functools import lru_cache

from .results import OF_TASK, PARAMETER, Row, Study

EXACT_TASKS = ("exact", "refine")
# Keys of a model that choose where it starts or what is stored, and leave its chain as it is. Any
# other key must be equal, unless the file marks it as the task's.
INCIDENTAL_KEYS = frozenset({"start", "keep_couplings", "block", "lie_time"})
# Keys that change the chain, but not its stationary law.
DYNAMIC_KEYS = frozenset({
    "order", "kernel", "candidates", "proposal", "heat_bath", "hastings", "objective", "tempering",
    "alpha", "reversal"})
TEMPERATURES = ("entropy", "beta_ratio", "t_inf", "beta_eff")
STATIC = ("specific_heat", "binder", "susceptibility", "entropy", "beta_ratio")


def identity(row: Row, static: bool) -> object:
    ignored = INCIDENTAL_KEYS | DYNAMIC_KEYS if static else INCIDENTAL_KEYS
    return row.study.model, row.settings(keys_of(row.study, ignored))


@lru_cache(maxsize=256)
def keys_of(study: Study, ignored: frozenset[str]) -> list[str]:
    return sorted(set(study.marked(PARAMETER)) - set(study.marked(OF_TASK)) - ignored)


@lru_cache(maxsize=256)
def index_of(study: Study, static: bool) -> dict[object, Row]:
    return {identity(row, static): row for row in study.rows}


def exact_rows(row: Row, static: bool = False) -> list[Row]:
    """The exact rows of the same chain, or with `static` of the same stationary law."""
    if row.study.task in EXACT_TASKS:
        return []
    found = (index_of(study, static).get(identity(row, static))
             for study in row.study.result.studies.values()
             if study.task in EXACT_TASKS and study.model == row.study.model)
    return [match for match in found if match]


def exact_with(row: Row, folder: str, static: bool = False) -> Row | None:
    return next((match for match in exact_rows(row, static) if match.has(folder)), None)


def defined_alike(row: Row, match: Row, column: str) -> bool:
    if column.startswith("t_mix"):
        return bool(row.get("epsilon", 0.25) == match.get("epsilon"))
    same_cells = all(row.get(key) == match.get(key) for key in ("partition", "cells"))
    if column in ("t_inf", "beta_eff"):
        source = row.get("t_inf_from")
        return same_cells and source == match.get("t_inf_from") and source != "given"
    return same_cells or column not in TEMPERATURES


def exact_value(row: Row, column: str) -> float:
    """NaN if the file holds none. For a bound, it is the value that is bounded."""
    if column.endswith(("_lower", "_upper")):
        column = column.rpartition("_")[0]
    for match in exact_rows(row, column.endswith("_mean") or column in STATIC):
        if math.isfinite(match.get(column)) and defined_alike(row, match, column):
            return float(match.get(column))
    return math.nan
