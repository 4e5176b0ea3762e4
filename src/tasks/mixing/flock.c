#include "tasks/mixing/flock.h"

#include "tasks/point.h"

#include <string.h>

#define SLICE_SECONDS 0.005

mx_flock mx_flock_of(const mx_point *point, int64_t sample) {
    mx_flock flock = {.point = point, .sample = sample};
    flock.instance = mx_model_prepare(point->model, point->parameters, sample, &flock.pool);
    for (int end = 0; end < 2; end++)
        flock.extremes[end] = mx_extreme_state(point, flock.instance, sample, end, &flock.pool);
    return flock;
}

void mx_flock_free(mx_flock *flock) {
    mx_pool_free(&flock->batch_pool);
    mx_pool_free(&flock->pool);
}

void mx_flock_renew(mx_flock *flock, int count) {
    const mx_point *point = flock->point;
    mx_pool_free(&flock->batch_pool);
    flock->batch =
        mx_batch_new(point->model, &point->traits, flock->instance, count, &flock->batch_pool);
    flock->slice = SLICE_SECONDS / (point->traits.seconds_per_step * count);
}

void mx_flock_place(mx_flock *flock, int chain, int end) {
    memcpy(mx_chain_state(&flock->batch->chains, chain), flock->extremes[end],
           flock->point->traits.state_size);
}

bool mx_flock_advance(mx_flock *flock, int64_t target) {
    int64_t slice = mx_whole_quanta(&flock->point->traits, fmin(flock->slice, 0x1p50));
    int64_t steps = MX_MIN(slice, target - flock->time);
    double start = mx_seconds();
    mx_batch_advance(flock->batch, steps);
    double pace = SLICE_SECONDS / fmax(mx_seconds() - start, 1e-9);
    if (steps == slice || pace < 1)
        flock->slice = (double)steps * fmin(pace, 4);
    flock->time += steps;
    return flock->time == target;
}

void mx_free_states(mx_bytes *states, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        mx_bytes_free(&states[i]);
}
