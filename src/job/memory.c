#include "job/memory.h"

#include "base/pool.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Infinite if the file is missing or says "max". */
static double limit_in(const char *path) {
    char text[32] = "";
    FILE *file = fopen(path, "re");
    double limit = file && fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    if (file)
        fclose(file);
    return limit > 0 ? limit : INFINITY;
}

/* Cuts `group` down as it climbs. */
static double least_above(const char *tree, char *group, const char *name, mx_pool *pool) {
    double limit = limit_in(mx_format(pool, "%s%s/%s", tree, group, name));
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = 0;
        limit = fmin(limit, limit_in(mx_format(pool, "%s%s/%s", tree, group, name)));
    }
    return limit;
}

double mx_cgroup_memory(const char *membership, const char *root) {
    mx_pool pool = {0};
    double limit = INFINITY;
    FILE *file = fopen(membership, "re");
    /* A line is ID:CONTROLLERS:GROUP, and version 2 names no controller. */
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = 0;
        char *rest = line + strcspn(line, ":");
        if (strncmp(rest, "::", 2) == 0)
            limit = fmin(limit, least_above(root, rest + 2, "memory.max", &pool));
        else if (strncmp(rest, ":memory:", 8) == 0)
            limit = fmin(limit, least_above(mx_format(&pool, "%s/memory", root), rest + 8,
                                            "memory.limit_in_bytes", &pool));
    }
    if (file)
        fclose(file);
    mx_pool_free(&pool);
    return limit;
}

/* A SLURM variable as a number; 0 if it is not set. */
static double number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtod(text, NULL) : 0;
}

double mx_node_memory(void) {
    double node = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double granted = fmax(number_in("SLURM_MEM_PER_NODE"),
                          number_in("SLURM_MEM_PER_CPU") * number_in("SLURM_CPUS_ON_NODE"));
    return fmin(granted > 0 ? fmin(node, granted * 0x1p20) : node,
                mx_cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
}

double mx_process_memory(void) {
    double limit = INFINITY;
    const int kinds[] = {RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < MX_COUNT_OF(kinds); i++) {
        struct rlimit own;
        if (getrlimit(kinds[i], &own) == 0 && own.rlim_cur != RLIM_INFINITY)
            limit = fmin(limit, (double)own.rlim_cur);
    }
    return limit;
}
