"""What the sample task adds to the steps themselves: pilot, measurements, traces and samples."""
from harness import heading, row, run

# The model, its steps a sweep, and the steps of all chains together in one timing.
CASES = {"ssep, 100 sites": ("model = ssep\nsites = 100", 50, 1e9),
         "lifted-tasep, 1000 sites": ("model = lifted-tasep\nsites = 1000", 500, 2e9),
         "sk, 64 spins, sequential": ("model = sk\nspins = 64\norder = sequential", 64, 1e9),
         "sk, 100 spins, random": ("model = sk\nspins = 100", 100, 3e8)}


def study(model, **keys):
    """A study's summary and timing."""
    lines = "".join(f"{key} = {value}\n" for key, value in keys.items())
    job, timing = run(f"[s]\n{model}\n{lines}")
    return job.summary("s"), timing


def seconds(model, steps, stride, trace="no"):
    draws = int(steps / 64 / stride)
    return study(model, stride=stride, warmup=0, draws=draws, trace=trace)[1].cpu


def pilot():
    heading("The pilot: CPU seconds, beside those of a default run")
    idle = study("model = ssep\nsites = 20", stride=1, chains=1, draws=1)[1].cpu
    for name, model in {"ssep, 100 sites, packed": "model = ssep\nsites = 100\nstart = packed",
                        "lifted-tasep, 2000 sites": "model = lifted-tasep\nsites = 2000",
                        "sk, 400 spins, random": "model = sk\nspins = 400\nbeta = 0.8"}.items():
        alone = study(model, chains=1, draws=1, warmup=0)[1].cpu
        row(name, max(alone - idle, 0), study(model)[1].cpu - idle, most=0.1)


def measuring():
    heading("Measuring at every sweep: CPU seconds, beside those at every 16th")
    for name, (model, sweep, steps) in CASES.items():
        row(name, seconds(model, steps, sweep), seconds(model, steps, 16 * sweep), most=2)


def traces():
    heading("Writing every trace at a stride of 256: CPU seconds, beside those without")
    for name, (model, _, steps) in CASES.items():
        row(name, seconds(model, steps, 256, trace="yes"), seconds(model, steps, 256), most=1.2)


def memory():
    heading("Peak megabytes at ten times the draws")
    model = CASES["ssep, 100 sites"][0]
    for trace in ("no", "yes"):
        few, many = (study(model, stride=1, draws=draws, trace=trace)[1].megabytes
                     for draws in (50000, 500000))
        row(f"trace = {trace}", many, few, most=1.1)


def samples():
    heading("10,000 samples of 32 spins: steps per CPU second, beside one long sample")
    rates = []
    for count, draws in ((10000, 100), (1, 200000)):
        summary, timing = study("model = sk\nspins = 32\norder = sequential", samples=count,
                                chains=4, stride=512, warmup=10, draws=draws)
        rates.append(summary["steps"][0] / timing.cpu)
    row("4 chains, 100 draws, a draw every 16 sweeps", *rates, least=0.7)


def main():
    pilot()
    measuring()
    traces()
    memory()
    samples()
