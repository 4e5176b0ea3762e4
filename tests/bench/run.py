"""Calls main() in each tests/bench/bench_NAME.py, or in those named. Run it on an idle machine."""
import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

for name in sys.argv[1:] or sorted(path.stem[len("bench_"):] for path in HERE.glob("bench_*.py")):
    importlib.import_module(f"bench_{name}").main()
