#include "tasks/mixing/report.h"

void mx_put_bound(const mx_point *point, const char *name, const double *bounds,
                  const char *description, mx_sink *sink) {
    size_t samples = (size_t)point->traits.samples;
    double sum = 0;
    for (size_t sample = 0; sample < samples; sample++)
        sum += bounds[sample];
    mx_put_real(sink, name, sum / (double)samples, "steps", description);
    mx_mark(sink, name, MX_HEADLINE | MX_FIT);
    if (samples == 1)
        return;
    mx_pool pool = {0};
    mx_put_curve(sink, mx_format(&pool, "samples/%s", name), "sample", bounds, samples, "steps",
                 description);
    mx_pool_free(&pool);
}
