"""The exclusion processes, in whole-process steps per CPU second, measuring included."""
import math
from statistics import geometric_mean

from driver import isas
from harness import baseline, heading, row, run

MODELS = ("ssep", "tasep", "lifted-tasep")
TARGETS = dict(zip(MODELS, (9, 6.5, 10)))
PARTICLES = (100, 777, 5000)
BASELINE_STEPS = 1.5e7
# Slower instruction sets get this share of the steps.
SHARES = {"avx512": 1, "avx2": 0.7, "baseline": 0.3}
# The least cycles a step, with AVX-512 on a core that dispatches 8 instructions a cycle, 4 of them
# to vector units. An SSEP hop is 8 scalar instructions and a TASEP hop 5, and drawing and laying
# out 16 picks takes about 32 and 28 more. A lifted step is 12 vector instructions for 8 chains.
CYCLES = dict(zip(MODELS, ((8 + 32 / 16) / 8, (5 + 28 / 16) / 8, 12 / 8 / 4)))


def rate(model, steps, isa=None, sweeps=16, **keys):
    """Runs about `steps` steps, with a draw every so many sweeps unless a stride is given."""
    keys = {"chains": 64, "stride": sweeps * keys["particles"], "trace": "no", **keys}
    steps *= SHARES[isa or isas()[-1]] * (2 if model == "lifted-tasep" else 1)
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


def sizes(model):
    beside = [yardstick(model, n) for n in PARTICLES]
    for isa in reversed(isas()[1:]):
        ours = [rate(model, 1.2e9, isa, **half_filled(n)) for n in PARTICLES]
        for particles, *rates in zip(PARTICLES, ours, beside):
            row(f"{model}, {isa}, {particles} particles", *rates)
        row(f"{model}, {isa}, geometric mean", geometric_mean(ours), geometric_mean(beside),
            least=TARGETS[model] if isa == "avx512" else None)
        if isa == "avx512":
            row(f"{model}, {isa}, beside the hardware's bound", geometric_mean(ours),
                baseline("exclusion") / CYCLES[model])


def settings(model):
    """Each is a label, the steps to run, and what differs from 501 particles on 1002 sites."""
    yield from ((f"{2 * n} sites", 4e8, half_filled(n)) for n in (8, 31))
    yield from ((f"density {n / 2000}", 3e8, {"sites": 2000, "particles": n}) for n in (100, 1900))
    yield from ((f"chains = {count}", 1.5e8, {"chains": count}) for count in (1, 3))
    yield from ((f"chains = {count}", 3e8, {"chains": count}) for count in (17, 200))
    yield "walls", 2e8, {"boundary": "walls"}
    if model != "ssep":
        yield "reversal 0.01", 2e8, {"reversal": 0.01}
    if model == "lifted-tasep":
        yield "alpha 0.8", 3e8, {"alpha": 0.8}
    yield "stride 1", 5e7, {"stride": 1}


def main():
    heading("Exclusion processes: 64 chains, a draw every 16 sweeps, beside baseline.c")
    for model in MODELS:
        sizes(model)

    heading("Exclusion processes: other settings, beside the same in exclusion.c")
    for model in MODELS:
        for label, steps, changes in settings(model):
            keys = {**half_filled(501), **changes}
            beside = plain(model, keys)
            for isa in reversed(isas()):
                row(f"{model}, {label}, {isa}", rate(model, steps, isa, **keys), beside, least=1)

    heading("Exclusion processes: seconds a step with a draw every sweep, beside every 16")
    for model in MODELS:
        for particles in 8, 31, 100, 5000:
            costs = [1 / rate(model, 4e8, sweeps=n, **half_filled(particles)) for n in (1, 16)]
            row(f"{model}, {particles} particles", *costs, most=2)

    heading("Exclusion processes: seconds a sweep, beside a tenth of the particles")
    for model in MODELS:
        costs = {n: n / rate(model, 5e8, **half_filled(n)) for n in (333, 3330, 33300)}
        for n in 3330, 33300:
            row(f"{model}, {n} particles", costs[n], costs[n // 10], most=12)
