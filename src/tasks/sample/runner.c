#include "tasks/sample/runner.h"

#include <string.h>

#define SLICE_SECONDS 0.005

enum {
    BUFFER_VALUES = 1 << 19, /* small enough to stay in the last-level cache */
    FEWEST_DRAWS = 128,      /* but long enough rows for the recorders to work on */
    MOST_DRAWS = 2048,       /* longer ones gain nothing */
    MOST_QUEUED = 16 << 20
};

/* A power of two, since a series adds up its draws in pairs, pairs of pairs and so on. */
static int64_t buffer_draws(const mx_traits *traits, int64_t chains) {
    int64_t draws = MOST_DRAWS;
    while (draws > FEWEST_DRAWS && draws * mx_track_count(traits) * chains > BUFFER_VALUES)
        draws /= 2;
    return draws;
}

double mx_runner_bytes(const mx_traits *traits, int64_t chains) {
    double rows = (double)mx_track_count(traits) * (double)chains;
    return rows * (double)buffer_draws(traits, chains) * sizeof(double) + 2.0 * MOST_QUEUED;
}

bool mx_ensemble_prepare(mx_ensemble *ensemble, mx_pool *pool) {
    const mx_point *point = ensemble->point;
    const void *instance = mx_model_prepare_or_stop(
        point->model, point->parameters, ensemble->sample, pool, &ensemble->worker->pulse);
    if (instance)
        ensemble->batch =
            mx_batch_new(point->model, &point->traits, instance, ensemble->count, pool);
    return instance;
}

mx_runner *mx_runner_new(const mx_ensemble *ensemble, const mx_recorder *const *recorders) {
    const mx_traits *traits = &ensemble->point->traits;
    mx_runner *runner = mx_new(ensemble->pool, mx_runner, 1);
    runner->ensemble = ensemble;
    runner->records = mx_records_open(recorders, ensemble);
    for (int r = 0; recorders[r]; r++)
        if (runner->records.of[r] && recorders[r]->watch)
            runner->horizon = MX_MAX(runner->horizon, recorders[r]->horizon(runner->records.of[r]));

    runner->capacity = MX_MIN(buffer_draws(traits, ensemble->count), ensemble->schedule.draws);
    /* An odd number of cache lines a row spreads a kernel's columns over the cache's sets. */
    runner->pitch = ((size_t)(runner->capacity + 7) / 8 | 1) * 8;
    runner->values = mx_new(ensemble->pool, double,
                            (size_t)mx_track_count(traits) * ensemble->count * runner->pitch);
    return runner;
}

bool mx_runner_done(const mx_runner *runner) {
    const mx_schedule *schedule = &runner->ensemble->schedule;
    return runner->steps >= mx_schedule_steps(schedule, schedule->draws);
}

static void advance(mx_runner *runner, int64_t steps) {
    mx_batch *batch = runner->ensemble->batch;
    if (runner->steps >= runner->horizon) {
        mx_batch_advance(batch, steps);
        runner->steps += steps;
        return;
    }
    const mx_records *records = &runner->records;
    for (int64_t left = steps; left > 0; left -= batch->traits->quantum) {
        mx_batch_advance(batch, batch->traits->quantum);
        runner->steps += batch->traits->quantum;
        for (int r = 0; r < records->count; r++)
            if (records->of[r] && records->recorders[r]->watch)
                records->recorders[r]->watch(records->of[r], runner->steps);
    }
}

/* Draw d goes to column d % capacity. */
static mx_draws draws_at(const mx_runner *runner, int64_t first, int64_t count) {
    return (mx_draws){first, count, runner->values + first % runner->capacity, runner->pitch};
}

static int64_t draws_made(const mx_runner *runner) {
    return mx_schedule_draws(&runner->ensemble->schedule, runner->steps);
}

static void fill_values(mx_runner *runner, int64_t stride, int64_t draws) {
    mx_batch *batch = runner->ensemble->batch;
    double *values = runner->values + draws_made(runner) % runner->capacity;
    if (runner->steps >= runner->horizon) {
        mx_batch_draw(batch, stride, draws, values, runner->pitch);
        runner->steps += stride * draws;
        return;
    }
    for (int64_t draw = 0; draw < draws; draw++) {
        advance(runner, stride);
        mx_batch_draw(batch, 0, 1, values + draw, runner->pitch);
    }
}

/* Recorders that need no states get long rows, however short the slices and the pauses. */
static bool record_waiting(mx_runner *runner, mx_error *error) {
    const mx_records *records = &runner->records;
    mx_draws draws = draws_at(runner, draws_made(runner) - runner->waiting, runner->waiting);
    runner->waiting = 0;
    for (int r = 0; draws.count && r < records->count; r++) {
        const mx_recorder *recorder = records->recorders[r];
        if (!records->of[r] || !recorder->add || recorder->pause)
            continue;
        runner->queued += recorder->add(records->of[r], &draws);
        if (recorder->check && !recorder->check(records->of[r], error))
            return false;
    }
    return true;
}

/* Makes from 1 to `most` draws, `stride` steps apart. */
static bool draw(mx_runner *runner, int64_t stride, int64_t most, mx_error *error) {
    const mx_ensemble *ensemble = runner->ensemble;
    const mx_records *records = &runner->records;
    int64_t made = draws_made(runner), pause = INT64_MAX;
    for (int r = 0; r < records->count; r++)
        if (records->of[r] && records->recorders[r]->pause)
            pause = MX_MIN(pause, records->recorders[r]->pause(records->of[r], made));
    int64_t room = runner->capacity - made % runner->capacity;
    int64_t count = MX_MIN(MX_MIN(most, pause), MX_MIN(room, ensemble->schedule.draws - made));

    fill_values(runner, stride, count);
    if (count == pause)
        mx_batch_sync(ensemble->batch);
    mx_draws draws = draws_at(runner, made, count);
    for (int r = 0; r < records->count; r++)
        if (records->of[r] && records->recorders[r]->pause)
            runner->queued += records->recorders[r]->add(records->of[r], &draws);
    runner->waiting += count;
    return count < room || record_waiting(runner, error);
}

/* Tallies count the steps after the warm-up. */
static void clear_counters(mx_batch *batch) {
    mx_batch_sync(batch);
    memset(batch->chains.counters, 0,
           (size_t)batch->chains.count * batch->traits->counters * sizeof(uint64_t));
}

/* A first guess, in which a measurement costs as much as a sweep. */
static double guess_slice(const mx_ensemble *ensemble) {
    const mx_traits *traits = &ensemble->point->traits;
    double measuring = (double)traits->steps_per_sweep / (double)ensemble->schedule.stride;
    return SLICE_SECONDS / (traits->seconds_per_step * ensemble->count * (1 + measuring));
}

static bool make_slice(mx_runner *runner, mx_error *error) {
    const mx_ensemble *ensemble = runner->ensemble;
    int64_t stride = ensemble->schedule.stride;
    uint64_t warm = mx_schedule_steps(&ensemble->schedule, 0);
    if (runner->steps == warm)
        clear_counters(ensemble->batch);
    if (runner->steps == warm || runner->slice == 0)
        runner->slice = guess_slice(ensemble);

    /* Watched steps follow the scalar rule, whose states are always in view. */
    double wanted = fmin(runner->slice, 0x1p50);
    if (runner->steps < runner->horizon)
        wanted = fmin(wanted, (double)(runner->horizon - runner->steps));
    else if (!ensemble->batch->kernel)
        mx_batch_open(ensemble->batch);

    int64_t most = mx_whole_quanta(&ensemble->point->traits, wanted);
    int64_t to_draw = stride - (int64_t)runner->steps % stride;
    if (runner->steps < warm)
        advance(runner, MX_MIN(most, (int64_t)(warm - runner->steps)));
    else if (most < to_draw)
        advance(runner, most);
    else
        return draw(runner, to_draw, to_draw == stride ? most / stride : 1, error);
    return true;
}

/* A slice that was cut short says little about a whole one, unless it was too slow even so. */
static void resize_slice(mx_runner *runner, double steps, double seconds) {
    double fitting = steps * SLICE_SECONDS / fmax(seconds, 1e-9);
    runner->slice =
        seconds > SLICE_SECONDS ? fitting : fmax(runner->slice, fmin(fitting, 8 * steps));
}

bool mx_runner_advance(mx_runner *runner, mx_error *error) {
    mx_worker *worker = runner->ensemble->worker;
    /* Large states are not saved for the sake of a smaller trace. */
    size_t most_queued = MX_MAX((size_t)MOST_QUEUED, runner->saved_bytes);
    runner->queued = runner->saved_bytes = 0;
    do {
        uint64_t before = runner->steps;
        double start = mx_seconds();
        if (!make_slice(runner, error))
            return false;
        resize_slice(runner, (double)(runner->steps - before), mx_seconds() - start);
        worker->progress = runner->origin + runner->steps;
    } while (!mx_stopping(&worker->pulse) && !worker->save_wanted && runner->queued < most_queued &&
             !mx_runner_done(runner));
    mx_batch_sync(runner->ensemble->batch);
    return record_waiting(runner, error);
}

void mx_runner_save(mx_runner *runner, int chain, mx_bytes *state) {
    size_t before = state->size;
    mx_batch_save(runner->ensemble->batch, chain, state);
    mx_records_save(&runner->records, chain, state);
    runner->saved_bytes += state->size - before;
}

bool mx_runner_load(mx_runner *runner, int chain, mx_cursor saved, mx_error *error) {
    mx_batch_restore(runner->ensemble->batch, chain, &saved);
    bool drawing = runner->steps > mx_schedule_steps(&runner->ensemble->schedule, 0);
    return mx_records_load(&runner->records, chain, &saved, drawing, error);
}
