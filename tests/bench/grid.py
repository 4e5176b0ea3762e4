"""A model's speed over chain counts, instruction sets and strides, as multiples of plain C."""
from driver import isas
from harness import baseline, run

SECONDS = 0.06  # of each run, without its start-up
COLUMNS = [*((chains, None) for chains in (64, 200, 17, 3, 1)),
           *((chains, isa) for isa in ("avx2", "baseline") if isa in isas() for chains in (1, 64))]
COLUMNS_AT_STRIDE_1 = [(64, None), (1, None), (1, "baseline")]


def study(keys, chains, stride, draws, warmup=0):
    return (f"[s]\n{keys}\nchains = {chains}\nstride = {stride}\ndraws = {draws}\n"
            f"warmup = {warmup}\ntrace = no\n")


def start_up(keys):
    """The CPU seconds of a job that does next to nothing."""
    return min(run(study(keys, 1, 1, 64))[1].cpu for _ in range(2))


def rate(keys, chains, stride, guess, overhead, isa=None, seconds=SECONDS):
    """Steps per CPU second; a run that proves too short is made again."""
    while True:
        draws = max(64, int(guess * seconds / stride / chains))
        spent = run(study(keys, chains, stride, draws), isa=isa)[1].cpu - overhead
        guess = draws * stride * chains / max(spent, seconds / 8)
        if spent > seconds / 2:
            return guess


def heading(title):
    print(f"\n{title}: multiples of plain C, which measures and bins the same observables\n"
          f"{'':<38}{'':>7}{'plain':>8}" + "".join(f"{(isa or '')[:5]:>6}" for _, isa in COLUMNS)
          + f"\n{'case':<38}{'stride':>7}{'M/s':>8}" + "".join(f"{c:>6}" for c, _ in COLUMNS))


def compare(case, keys, *plain_command):
    """A row at the model's default stride, and one at stride 1. The columns count chains."""
    default = int(run(study(keys, 1, "auto", 64))[0].summary("s")["stride"][0])
    overhead = start_up(keys)
    for stride, columns in {1: COLUMNS_AT_STRIDE_1, default: COLUMNS}.items():
        plain = baseline(*plain_command, stride, SECONDS)
        ratios, guess = {}, 4 * plain
        for chains, isa in columns:
            guess = rate(keys, chains, stride, guess, overhead, isa)
            ratios[chains, isa] = guess / plain
        print(f"{case:<38}{stride:>7}{plain / 1e6:>8.1f}"
              + "".join(f"{ratios[c]:>6.1f}" if c in ratios else 6 * " " for c in COLUMNS)
              + ("  MISSED" if min(ratios.values()) < 1 else ""), flush=True)


def seconds_for(keys, chains, stride, draws):
    return run(study(keys, chains, stride, draws))[1].cpu - start_up(keys)
