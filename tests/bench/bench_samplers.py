"""The block samplers: beside plain scalar C, beside the linear program, and per CPU second."""
from functools import cache

from driver import isas
from harness import baseline, heading, row, run


@cache
def scalar(kernel, proposal, candidates, spins, beta):
    effort = (candidates + 5) * (10 if proposal == "uniform" and spins > 20 else 1)
    return baseline("block", kernel, proposal, candidates, spins, beta, 1e7 / effort)


def study(spins, beta, kernel, proposal, candidates, order="random"):
    return (f"[s]\nmodel = sk\nspins = {spins}\nbeta = {beta}\nkernel = {kernel}\norder = {order}\n"
            f"proposal = {proposal}\ncandidates = {candidates}\ntrace = no\n")


def rate(text, steps, chains=64, isa=None):
    """Steps per CPU second over about `steps` steps, less the cost of starting a job."""
    def seconds(stride):
        settings = f"chains = {chains}\ndraws = 64\nwarmup = 0\nstride = {stride}\n"
        return run(text + settings, isa=isa)[1].cpu

    stride = max(2, int(steps / chains / 64))
    return chains * 64 * (stride - 1) / (seconds(stride) - seconds(1))


def compare(kernel, proposal, candidates, spins, beta, chains, isa=None, least=1):
    plain = scalar(kernel, proposal, candidates, spins, beta)
    ours = rate(study(spins, beta, kernel, proposal, candidates), 0.3 * least * plain, chains, isa)
    row(f"{kernel} {proposal} {candidates}, N={spins} beta={beta} chains={chains}",
        ours / 1e6, plain / 1e6, least)


def beside_plain_code():
    heading("Block moves of the spin glass, million steps per second, beside plain scalar C")
    for kernel in ("hobs", "homs", "hops", "zdnam"):
        for proposal, candidates, spins in (("subcube", 3, 256), ("subcube", 15, 256),
                                            ("star", 8, 256), ("uniform", 3, 13)):
            compare(kernel, proposal, candidates, spins, 1, 64, least=2)


def other_settings(isa):
    heading(f"Other settings, {isa}")
    for case in (("hobs", "subcube", 3, 37, 1, 1), ("hobs", "star", 2, 37, 1, 1),
                 ("zdnam", "star", 2, 37, 1, 1), ("zdnam", "subcube", 3, 37, 1, 3),
                 ("hops", "subcube", 7, 101, 0.2, 17), ("hops", "star", 21, 1001, 3, 200),
                 ("homs", "uniform", 1, 13, 1, 1), ("hops", "uniform", 9, 25, 1, 3)):
        compare(*case, isa)
    for chains in (1, 64):
        plain = scalar("hops", "subcube", 3, 37, 1)
        draws = int(0.3 * plain / chains)
        settings = f"chains = {chains}\ndraws = {draws}\nwarmup = 0\nstride = 1\n"
        seconds = run(study(37, 1, "hops", "subcube", 3) + settings, isa=isa)[1].cpu
        row(f"hops subcube 3, N=37 chains={chains} stride=1", chains * draws / seconds / 1e6,
            plain / 1e6, least=1)


def beside_the_program():
    heading("The closed form beside the linear program, million steps per second")
    closed, solved = (rate(study(64, 1, kernel, "star", 8), steps)
                      for kernel, steps in (("hops", 3e7), ("hops-lp", 5e4)))
    row("hops beside hops-lp, 8 candidates", closed / 1e6, solved / 1e6, least=100)


def ranking():
    print("\nOne energy correlation time at 256 spins and beta = 0.8, 64 chains, fastest first")
    print(f"{'sampler':<36}{'tau (steps)':>12}{'+-':>8}{'ns a step':>12}{'us a tau':>12}")
    settings = [("metropolis", "subcube", 1, order) for order in ("random", "sequential")]
    settings += [(kernel, proposal, candidates, "random")
                 for kernel in ("hobs", "homs", "hops", "zdnam")
                 for proposal, candidates in (("subcube", 3), ("subcube", 7), ("star", 8))]
    found = []
    for setting in settings:
        text = study(256, 0.8, *setting)
        stride = 48 if setting[2] > 1 else 256
        job, _ = run(text + f"draws = 8000\nwarmup = 400\nstride = {stride}\n")
        tau, error = (job.summary("s")[name][0] for name in ("energy_tau", "energy_tau_err"))
        step = 1 / rate(text, 2e7 if setting[2] > 1 else 1e8 if setting[3] == "random" else 4e8)
        found.append((tau * step, tau, error, step, setting))
    for cost, tau, error, step, setting in sorted(found):
        name = " ".join(map(str, setting))
        print(f"{name:<36}{tau:>12.1f}{error:>8.1f}{step * 1e9:>12.2f}{cost * 1e6:>12.2f}")


def main():
    beside_plain_code()
    for isa in isas()[::-1]:
        other_settings(isa)
    beside_the_program()
    ranking()
