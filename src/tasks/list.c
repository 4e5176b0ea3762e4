#include "tasks/list.h"

#define ADDRESS(name) &mx_##name##_task,

const mx_task *mx_task_at(size_t index) {
    static const mx_task *const tasks[] = {MX_TASKS(ADDRESS)};
    return index < MX_COUNT_OF(tasks) ? tasks[index] : NULL;
}

const mx_key mx_common_keys[] = {
    {MX_KEY(mx_common, seed, MX_INTEGER), .fallback = 1, .most = 0x1p53,
     .help = "Seed of every random stream"},
    {MX_KEY(mx_common, t_inf, MX_REAL), .role = MX_SETTING,
     .flags = MX_OPTIONAL | MX_ABOVE | MX_NO_SWEEP, .most = 1e300,
     .words = MX_WORDS("relaxation", "l2"), .units = "steps",
     .help = "Time scale of the effective temperature; by default the relaxation time, or the "
             "model's convention"},
    {0}};
