"""task = mixing in whole-process steps per CPU second, pilot and reduction included, beside a plain
C loop that measures nothing; and the time of task = bethe."""
from harness import baseline, heading, row, run

CASES = (("ssep", 46, "statistic", 4096), ("ssep", 150, "statistic", 512),
         ("ssep", 46, "coupling", 8192), ("ssep", 150, "coupling", 256), ("ssep", 70, "cftp", 1024),
         ("tasep", 230, "statistic", 2048), ("lifted-tasep", 1110, "statistic", 2048))


def mixing(model, sites, method, chains):
    return run(f"[s]\nmodel = {model}\ntask = mixing\nsites = {sites}\nmethod = {method}\n"
               f"chains = {chains}\n" + (model == "ssep") * "boundary = walls\n")


def steps_made(job, method, chains):
    if method == "statistic":
        return chains * job.summary("s")["horizon"][0]
    if method == "coupling":
        return 2 * job.read("s/point/coupling/time").sum()
    spans = job.read("s/point/cftp/span")
    return 2 * (2 * spans - spans.min()).sum()  # the shorter rounds before the last count too


def gap_seconds(model, task, keys):
    return run(f"[s]\nmodel = {model}\ntask = {task}\n{keys}\n")[1].cpu


def main():
    heading("task = mixing: steps per CPU second")
    for model, sites, method, chains in CASES:
        job, timing = mixing(model, sites, method, chains)
        walls = int(model == "ssep")
        plain = baseline("exclusion", model, sites, sites // 2, walls, 0.5, 0, 0, 2e7)
        row(f"{model}, {sites} sites, {method}", steps_made(job, method, chains) / timing.cpu,
            plain, least=1)

    heading("task = mixing: CPU seconds for 30,000 chains, beside 3000")
    for method in "statistic", "coupling", "cftp":
        row(f"ssep, 22 sites, {method}", *(mixing("ssep", 22, method, n)[1].cpu
                                           for n in (30000, 3000)), most=12)

    heading("task = bethe: CPU seconds, beside task = exact or a tenth of the sites")
    for model, sites in ("tasep", 20), ("lifted-tasep", 18):
        row(f"{model}, {sites} sites, beside the gap of the matrix",
            gap_seconds(model, "bethe", f"sites = {sites}"),
            gap_seconds(model, "exact", f"sites = {sites}\ncompute = gap"), most=1)
    # Sweeps of several points, so that the start of the program does not hide the smaller size.
    row("tasep, 16,000 sites", *(gap_seconds("tasep", "bethe", f"sites = {n}:{n + 100}:2")
                                 for n in (16000, 1600)), most=12)
    for alpha in 0.5, 0.8:
        row(f"lifted-tasep, alpha {alpha}, 2000 sites",
            *(gap_seconds("lifted-tasep", "bethe", f"alpha = {alpha}\nsites = {n}, {n + 2}")
              for n in (2000, 200)), most=12)
