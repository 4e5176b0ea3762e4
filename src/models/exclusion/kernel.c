/* Hands a batch to the engine that suits it, and decides how the observables are kept: hop by hop
   while draws come often, and by adding up the lattice at each draw otherwise. */
#include "models/batch.h"
#include "models/exclusion/engine.h"

typedef struct {
    const mx_exclusion *chain;
    mx_chains *chains;
    const mx_exclusion_engine *engine;
    void *work;
    int64_t short_stride;
    int64_t unmeasured; /* the steps since the last draw, up to `short_stride` */
    mx_phase *sums;     /* of each chain's phases */
    bool sums_hold;
} batch;

static void sync(void *opened) {
    const batch *b = opened;
    b->engine->sync(b->work);
}

static void add_up(batch *b) {
    sync(b);
    for (int c = 0; c < b->chains->count; c++)
        b->sums[c] = mx_exclusion_phase_sum(b->chain, mx_chain_state(b->chains, c));
}

/* A caller may divide one stride among several calls, and end it with a draw of stride 0. */
static void advance(void *opened, int64_t steps) {
    batch *b = opened;
    b->unmeasured += MX_MIN(steps, b->short_stride - b->unmeasured);
    b->sums_hold &= b->unmeasured < b->short_stride;
    b->engine->run(b->work, (mx_exclusion_run){steps, 1, .sums = b->sums_hold ? b->sums : NULL});
}

static void draw(void *opened, int64_t stride, int64_t draws, double *values, size_t pitch) {
    batch *b = opened;
    mx_exclusion_run run = {stride, draws, values, pitch, b->chains->count * pitch, NULL};
    if (stride < b->short_stride - b->unmeasured) {
        if (!b->sums_hold)
            add_up(b);
        run.sums = b->sums;
    }
    b->sums_hold = run.sums;
    b->unmeasured = 0;
    if (stride > 0 || !run.sums) {
        b->engine->run(b->work, run);
        return;
    }
    for (int c = 0; c < b->chains->count; c++)
        for (int64_t k = 0; k < draws; k++)
            mx_exclusion_observe(b->chain, b->sums[c], values + c * pitch + k, run.apart);
}

/* Chains that have made equally many steps toss their coins together. */
static bool toss_together(const mx_chains *chains) {
    const mx_exclusion_state *first = mx_chain_state(chains, 0);
    for (int c = 1; c < chains->count; c++) {
        const mx_exclusion_state *state = mx_chain_state(chains, c);
        if (state->lifting.coins != first->lifting.coins)
            return false;
    }
    return true;
}

static void *open_batch(const void *instance, mx_chains *chains, mx_pool *pool) {
    batch b = {instance, chains, .sums = mx_new(pool, mx_phase, chains->count)};
    const mx_exclusion_engine *special = MX_ISA_PICK(mx_exclusion_bytes);
    const mx_exclusion_engine *general = MX_ISA_PICK(mx_exclusion_levels);
    if (b.chain->process == MX_LIFTED_TASEP) {
        /* A lifted step waits for the one before, and less in a plain register than in a vector. */
        special = chains->count < 3 ? &mx_exclusion_bits_baseline : MX_ISA_PICK(mx_exclusion_bits);
        general = &mx_exclusion_leaps;
    }
    if (toss_together(chains))
        b.work = special->open(b.chain, chains, &b.short_stride, pool);
    b.engine = b.work ? special : general;
    if (!b.work)
        b.work = general->open(b.chain, chains, &b.short_stride, pool);
    return mx_copy(pool, &b, sizeof b);
}

const mx_kernel mx_exclusion_kernel = {open_batch, advance, draw, sync};
