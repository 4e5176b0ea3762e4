"""The exclusion processes, in whole-process steps per CPU second, measuring included."""
import math
from statistics import geometric_mean

from driver import isas
from harness import baseline, heading, row, run

MODELS = ("ssep", "tasep", "lifted-tasep")
EVERY_SIZE = dict(zip(MODELS, (7, 5, 8)))
ON_AVERAGE = dict(zip(MODELS, (9, 6.5, 10)))
PARTICLES = (100, 777, 5000)
BASELINE_STEPS = 2e7


def rate(model, steps, isa=None, sweeps=16, **keys):
    """Runs about `steps` steps, with a draw every so many sweeps unless a stride is given."""
    keys = {"chains": 64, "stride": sweeps * keys["particles"], "trace": "no", **keys}
    keys["draws"] = math.ceil(steps / keys["chains"] / keys["stride"])
    text = f"[study]\nmodel = {model}\n" + "".join(f"{k} = {v}\n" for k, v in keys.items())
    _, timing = run(text, isa=isa)
    return keys["chains"] * keys["stride"] * keys["draws"] / timing.cpu


def yardstick(model, particles):
    return baseline("baseline", model.replace("lifted-", "l"), particles, 0.5, BASELINE_STEPS)


def plain(model, keys):
    """The same setting in plain C. It measures only where the setting is about the stride."""
    return baseline("exclusion", model, keys["sites"], keys["particles"],
                    int(keys.get("boundary") == "walls"),
                    keys.get("alpha", keys["particles"] / keys["sites"]), keys.get("reversal", 0),
                    keys.get("stride", 0), BASELINE_STEPS)


def half_filled(particles):
    return {"sites": 2 * particles, "particles": particles}


def sizes(model, isa):
    share = 1 if isa == "avx512" else 2 / 3
    steps = 3e9 if model == "lifted-tasep" else 1.3e9
    rates = [(rate(model, share * steps, isa, **half_filled(n)), yardstick(model, n))
             for n in PARTICLES]
    for particles, (ours, beside) in zip(PARTICLES, rates):
        row(f"{model}, {isa}, {particles} particles", ours, beside, share * EVERY_SIZE[model])
    row(f"{model}, {isa}, geometric mean", *map(geometric_mean, zip(*rates)),
        share * ON_AVERAGE[model])


def settings(model):
    """Each is a label, the steps to run, and what differs from 501 particles on 1002 sites."""
    yield from ((f"{2 * n} sites", 1e9, half_filled(n)) for n in (8, 17, 32))
    yield from ((f"density {n / 2000}", 4e8, {"sites": 2000, "particles": n}) for n in (100, 1900))
    yield from ((f"chains = {count}", 4e8, {"chains": count}) for count in (1, 3, 17, 200))
    yield "walls", 4e8, {"boundary": "walls"}
    if model != "ssep":
        yield "reversal 0.01", 4e8, {"reversal": 0.01}
    if model == "lifted-tasep":
        yield from ((f"alpha {alpha}", 1e9, {"alpha": alpha}) for alpha in (0.2, 0.8))
    yield "stride 1", 5e7, {"stride": 1}
    yield "baseline instruction set", 2e8, {"isa": "baseline"}


def main():
    heading("Exclusion processes: 64 chains, a draw every 16 sweeps, beside baseline.c")
    for model in MODELS:
        for isa in reversed(isas()[1:]):
            sizes(model, isa)

    heading("Exclusion processes: other settings, beside the same in exclusion.c")
    for model in MODELS:
        for label, steps, changes in settings(model):
            keys = {**half_filled(501), **changes}
            row(f"{model}, {label}", rate(model, steps, **keys), plain(model, keys), least=1)

    heading("Exclusion processes: seconds a step with a draw every sweep, beside every 16")
    for model in MODELS:
        for particles in 100, 5000:
            costs = [1 / rate(model, 6e8, sweeps=n, **half_filled(particles)) for n in (1, 16)]
            row(f"{model}, {particles} particles", *costs, most=2)
