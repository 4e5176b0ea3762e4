#include "tasks/sample/settings.h"

enum { SINGLE_CHAINS = 64, REPLICA_CHAINS = 4 };

const mx_key mx_sample_keys[] = {
    {MX_KEY(mx_sample_settings, chains, MX_INTEGER), .role = MX_EXTENT,
     .flags = MX_OPTIONAL | MX_NO_SWEEP, .least = 1, .most = 1e6,
     .help = "Independent chains; by default 64, or 4 for each disorder sample or ladder"},
    {MX_KEY(mx_sample_settings, draws, MX_INTEGER), .role = MX_EXTENT, .flags = MX_NO_SWEEP,
     .fallback = 1e4, .least = 1, .most = 1e15, .help = "Draws of each chain after its warm-up"},
    {MX_KEY(mx_sample_settings, stride, MX_INTEGER), .role = MX_SETTING, .fallback = MX_SAMPLE_AUTO,
     .least = 1, .most = 1e15, .words = MX_WORDS("auto", "sweep"), .units = "steps",
     .help = "Steps between draws; auto makes the main observable's tau about 11 draws"},
    {MX_KEY(mx_sample_settings, warmup, MX_INTEGER), .role = MX_EXTENT, .flags = MX_NO_SWEEP,
     .fallback = MX_SAMPLE_AUTO, .most = 1e15, .words = MX_WORDS("auto"), .units = "draws",
     .help = "Draws discarded at the start; auto follows the slowest observable"},
    {MX_KEY(mx_sample_settings, trace, MX_CHOICE), .role = MX_SETTING,
     .words = MX_WORDS("auto", "yes", "no"),
     .help = "Whether the draws are stored; auto keeps the first 2000 of the first 4 chains"},
    {0}};

int64_t mx_whole_quanta(const mx_traits *traits, double steps) {
    return (int64_t)fmax(1, ceil(steps / (double)traits->quantum)) * traits->quantum;
}

static void resolve_schedule(const mx_traits *traits, mx_sample_settings *settings) {
    if (settings->chains == MX_UNSET)
        settings->chains =
            traits->samples > 1 || traits->rungs > 1 ? REPLICA_CHAINS : SINGLE_CHAINS;
    if (settings->stride == MX_STRIDE_SWEEP)
        settings->stride = traits->steps_per_sweep;
    if (settings->stride == MX_SAMPLE_AUTO && traits->deterministic)
        settings->stride = 1;
    if (settings->stride != MX_SAMPLE_AUTO)
        settings->stride = mx_whole_quanta(traits, (double)settings->stride);
    if (settings->warmup == MX_SAMPLE_AUTO && traits->starts_in_equilibrium)
        settings->warmup = 0;
}

bool mx_sample_resolve(const mx_point *point, void *given, mx_error *error) {
    const mx_traits *traits = &point->traits;
    mx_sample_settings *settings = given;
    if (traits->cannot_mix)
        return mx_refuse(error, traits->cannot_mix_key, "%s", traits->cannot_mix);
    resolve_schedule(traits, settings);

    double stride = settings->stride > 0 ? (double)settings->stride : traits->relaxation_steps / 11;
    double steps = stride * (double)(settings->draws + MX_MAX(settings->warmup, 0));
    if (steps > MX_MOST_STEPS)
        return mx_refuse(error, "draws",
                         "each chain would make %.2g steps, and the limit is %.2g; lower draws, "
                         "warmup or stride",
                         steps, MX_MOST_STEPS);
    return true;
}

uint64_t mx_schedule_steps(const mx_schedule *schedule, int64_t draws) {
    int64_t most = (int64_t)MX_MOST_STEPS / schedule->stride;
    return (uint64_t)(MX_MIN(schedule->warmup + draws, most) * schedule->stride);
}

int64_t mx_schedule_draws(const mx_schedule *schedule, uint64_t steps) {
    return MX_MAX((int64_t)steps / schedule->stride - schedule->warmup, 0);
}
