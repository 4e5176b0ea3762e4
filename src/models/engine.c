#include "models/engine.h"

void mx_engine_advance(void *engine, int64_t steps) {
    mx_engine_draw(engine, steps, 1, NULL, 0);
}

void mx_engine_draw(void *engine, int64_t stride, int64_t draws, double *values, size_t pitch) {
    mx_engine *e = engine;
    e->run(e, (mx_course){stride, draws, values, pitch, (size_t)e->chains->count * pitch});
}

void mx_engine_sync(void *engine) {
    mx_engine *e = engine;
    if (e->sync)
        e->sync(e);
}

typedef struct {
    mx_engine engine;
    mx_turn *turn;
    const void *context;
    size_t counters;
} turns;

static void run_in_turn(mx_engine *engine, mx_course course) {
    const turns *all = (turns *)engine;
    const mx_chains *chains = engine->chains;
    for (int c = 0; c < chains->count; c++)
        chains->counters[c * all->counters] +=
            all->turn(all->context, mx_chain_state(chains, c), &chains->streams[c],
                      mx_course_from(course, c));
}

mx_engine *mx_in_turn(mx_turn *turn, const void *context, mx_chains *chains, int counters,
                      mx_pool *pool) {
    turns *all = mx_new(pool, turns, 1);
    *all = (turns){{run_in_turn, NULL, chains}, turn, context, (size_t)counters};
    return &all->engine;
}
