"""The block samplers: beside plain scalar C, beside the linear program, and per CPU second."""
from harness import baseline, heading, row, run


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


def beside_plain_code():
    heading("Block moves of the spin glass, million steps per second, beside plain scalar C")
    cases = [(256, 1, kernel, proposal, candidates, 64, None)
             for kernel in ("hobs", "homs", "hops")
             for proposal, candidates in (("subcube", 3), ("subcube", 15), ("star", 8))]
    cases += [(37, 0.2, "hops", "subcube", 7, 64, None), (1001, 3, "hops", "star", 21, 64, None)]
    cases += [(101, 1, "hops", "subcube", 7, chains, None) for chains in (1, 3, 17, 200)]
    cases += [(101, 1, "hops", "subcube", 7, 64, "baseline")]
    for spins, beta, kernel, proposal, candidates, chains, isa in cases:
        plain = baseline("block", kernel, proposal, candidates, spins, beta, 2e7 / (candidates + 5))
        ours = rate(study(spins, beta, kernel, proposal, candidates), 2 * plain, chains, isa)
        row(f"{kernel} {proposal} {candidates}, N={spins} beta={beta} chains={chains} {isa or ''}",
            ours / 1e6, plain / 1e6, least=2 if chains >= 64 and not isa else 1)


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
    beside_the_program()
    ranking()
