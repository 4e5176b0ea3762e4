#include "job/limits.h"

#include "base/files.h"
#include "job/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* What a point's group costs in the file, whatever its task. */
#define GROUP_BYTES 2e4

/* A SLURM variable as a number; 0 if it is not set. */
static double number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtod(text, NULL) : 0;
}

static double memory_for_each(double ranks) {
    double node = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double granted = fmax(number_in("SLURM_MEM_PER_NODE"),
                          number_in("SLURM_MEM_PER_CPU") * number_in("SLURM_CPUS_ON_NODE"));
    double limit = (granted > 0 ? fmin(node, granted * 0x1p20) : node) / ranks;
    const int kinds[] = {RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < MX_COUNT_OF(kinds); i++) {
        struct rlimit own;
        if (getrlimit(kinds[i], &own) == 0 && own.rlim_cur != RLIM_INFINITY)
            limit = fmin(limit, (double)own.rlim_cur);
    }
    return limit;
}

static bool check_points(const mx_plan *plan, int ranks_per_node, mx_resources *resources,
                         mx_error *error) {
    double items = 0, alone = memory_for_each(1), crowded = memory_for_each(ranks_per_node);
    for (const mx_planned *point = plan->points; point < plan->points + plan->count; point++) {
        const mx_needs *needs = &point->needs;
        double sharing = fmax(fmin(needs->items, ranks_per_node), 1);
        double limit = sharing == 1                ? alone
                       : sharing == ranks_per_node ? crowded
                                                   : memory_for_each(sharing);
        items += needs->items;
        resources->result += needs->disk + GROUP_BYTES + needs->items * 40;
        if (needs->memory >= resources->memory) {
            resources->memory = needs->memory;
            resources->memory_limit = limit;
        }
        if (needs->memory > limit)
            return mx_refuse(error, NULL, "needs %s of memory on a rank, which has %s; %s%s",
                             mx_size_in_words(needs->memory).text, mx_size_in_words(limit).text,
                             needs->memory_remedy ? needs->memory_remedy : "make it smaller",
                             needs->memory <= alone ? ", or start fewer ranks a node" : "") ||
                   mx_blame_planned(point, error);
        if (needs->items > MX_MAX_POINT_ITEMS || items > MX_MAX_JOB_ITEMS)
            return mx_refuse(
                       error, NULL,
                       "too many chains: the limits are %.0e a point and %.0e a job, over all "
                       "samples; lower chains or samples, or split the job",
                       MX_MAX_POINT_ITEMS, MX_MAX_JOB_ITEMS) ||
                   mx_blame_planned(point, error);
    }
    return true;
}

/* In the output's folder, or in the nearest one above it that exists. */
static double disk_free(const char *output) {
    mx_pool pool = {0};
    struct statvfs disk;
    const char *folder = output;
    int failed;
    do
        folder = mx_folder_of(folder, &pool);
    while ((failed = statvfs(folder, &disk)) && errno == ENOENT && strlen(folder) > 1);
    mx_pool_free(&pool);
    /* Some network file systems report no size at all. */
    return failed || !disk.f_blocks ? INFINITY : (double)disk.f_bavail * (double)disk.f_frsize;
}

static double bytes_stored(const mx_plan *plan) {
    mx_pool pool = {0};
    mx_bytes files = {0};
    double bytes = mx_file_size(plan->config->output);
    mx_folder_list(plan->folder, "journal", &files, &pool, &(mx_error){0});
    for (size_t i = 0; i < mx_count(&files, mx_work_file); i++)
        bytes += mx_file_size(mx_items(&files, mx_work_file)[i].path);
    mx_bytes_free(&files);
    mx_pool_free(&pool);
    return bytes;
}

bool mx_check_limits(const mx_plan *plan, int ranks_per_node, mx_resources *resources,
                     mx_error *error) {
    *resources = (mx_resources){0};
    if (!check_points(plan, ranks_per_node, resources, error) ||
        !mx_config_check_output(plan->config, error))
        return false;
    resources->disk_free = disk_free(plan->config->output);
    /* The journals and the old result stay until the new result is whole. */
    resources->disk = resources->result + fmax(resources->result - bytes_stored(plan), 0);
    return true;
}

bool mx_check_disk(const mx_plan *plan, const mx_resources *resources, mx_error *error) {
    if (resources->disk <= resources->disk_free)
        return true;
    const mx_planned *largest = plan->points;
    for (const mx_planned *point = plan->points; point < plan->points + plan->count; point++)
        if (point->needs.disk > largest->needs.disk)
            largest = point;
    return mx_refuse(error, "output",
                     "the job needs %s of disk beside %s, and %s are free; choose another output "
                     "with -o, or in [%s] %s",
                     mx_size_in_words(resources->disk).text, plan->config->output,
                     mx_size_in_words(resources->disk_free).text, largest->study->name,
                     largest->needs.disk_remedy ? largest->needs.disk_remedy
                                                : "sweep fewer values");
}
