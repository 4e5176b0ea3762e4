"""task = mixing in whole-process steps per CPU second, pilot and reduction included, beside a plain
C loop that measures nothing; and how the time of task = bethe grows."""
from harness import baseline, heading, row, run

CASES = (("ssep", 46, "statistic", 4096), ("ssep", 150, "statistic", 512),
         ("ssep", 46, "coupling", 8192), ("ssep", 150, "coupling", 256), ("ssep", 70, "cftp", 1024),
         ("tasep", 230, "statistic", 2048), ("lifted-tasep", 1110, "statistic", 2048))


def steps_made(job, method, chains):
    if method == "statistic":
        return chains * job.summary("s")["horizon"][0]
    if method == "coupling":
        return 2 * job.read("s/point/coupling/time").sum()
    spans = job.read("s/point/cftp/span")
    return 2 * (2 * spans - spans.min()).sum()  # the shorter rounds before the last count too


def main():
    heading("task = mixing: steps per CPU second")
    for model, sites, method, chains in CASES:
        walls = model == "ssep"
        job, timing = run(f"[s]\nmodel = {model}\ntask = mixing\nsites = {sites}\n"
                          f"method = {method}\nchains = {chains}\n" + walls * "boundary = walls\n")
        plain = baseline("exclusion", model, sites, sites // 2, int(walls), 0.5, 0, 0, 2e7)
        row(f"{model}, {sites} sites, {method}", steps_made(job, method, chains) / timing.cpu,
            plain, least=1)
    heading("task = bethe: CPU seconds for the lifted TASEP, beside half the sites")
    large, small = (run(f"[s]\nmodel = lifted-tasep\ntask = bethe\nalpha = 0.8\nsites = {n}\n")[1]
                    for n in (2048, 1024))
    row("2048 sites", large.cpu, small.cpu, most=4.5)
