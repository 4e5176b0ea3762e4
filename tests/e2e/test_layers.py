"""The rules of docs/architecture.md."""
import re

from driver import ROOT

ROWS = ["base", "samplers markov readers", "stats", "partitions", "models", "tasks",
        "config store", "job", "run analysis", "cli"]
HEIGHT = {folder: height for height, row in enumerate(ROWS) for folder in row.split()}
OWNERS = {"mpi": "run", "hdf5": "store", "hdf5_hl": "store", "ini": "config", "glpk": "samplers"}
SOURCES = {path.relative_to(ROOT / "src"): path.read_text() for path in ROOT.glob("src/**/*.[ch]")}


def test_folders_depend_one_way():
    upward = [(str(path), used) for path, text in SOURCES.items()
              for used in re.findall(r'#include "(\w+)/', text)
              if used != path.parts[0] and HEIGHT[used] >= HEIGHT[path.parts[0]]]
    assert not upward


def test_no_task_uses_another():
    assert not [(str(path), used) for path, text in SOURCES.items()
                for used in re.findall(r'#include "tasks/(\w+)/', text)
                if path.parts[:2] != ("tasks", used)]


def test_each_large_library_has_one_folder():
    strays = [(str(path), used) for path, text in SOURCES.items()
              for used in re.findall(r"#include <(\w+)\.h>", text)
              if OWNERS.get(used, path.parts[0]) != path.parts[0]]
    assert not strays


def test_nothing_outside_models_names_a_model():
    models = re.findall(r"X\((\w+)\)", (ROOT / "src/models/list.h").read_text())
    pattern = rf'\bmx_({"|".join(models)})_model\b|#include "models/\w+/'
    assert "sk" in models
    assert not [str(path) for path, text in SOURCES.items()
                if path.parts[0] != "models" and re.search(pattern, text)]
