/* Hands a batch to an engine, or steps its lists of sites in place where that is faster: at short
   strides, since the observables can then follow each hop, and for a dilute lifted chain. */
#include "models/batch.h"
#include "models/exclusion/engine.h"
#include "models/exclusion/rule.h"

typedef struct {
    const mx_exclusion *chain;
    mx_chains *chains;
    const mx_exclusion_engine *engine;
    void *engine_work; /* NULL if no engine suits */
    int64_t shortest;
    enum { AS_SAVED, IN_PLACE, IN_ENGINE } form;
    mx_phase *sums; /* of each chain, while IN_PLACE */
} batch;

/* A chain being stepped in place. It is a local copy, so that it can stay in registers. */
typedef struct {
    mx_exclusion_lifting lifting;
    int32_t *site;
    mx_pcg stream;
    mx_phase sum;
    uint64_t hops;
} walker;

/* Makes at once the hops of the active particle up to the next obstacle or coin that shows 1, but
   at most `most`, and never spends the last coin. Returns their number. */
MX_RULE int32_t fly(const mx_exclusion *chain, walker *w, int64_t most) {
    mx_exclusion_lifting *lifting = &w->lifting;
    mx_refill_coins(chain, lifting, &w->stream);
    int32_t here = w->site[lifting->pointer], next = lifting->pointer + lifting->direction;
    int32_t obstacle = !mx_past_wall(chain, next, chain->particles)
                           ? w->site[mx_wrap(next, chain->particles)]
                       : next < 0 ? -1
                                  : chain->sites;
    int32_t gap = mx_wrap((obstacle - here) * lifting->direction - 1, chain->sites);
    int32_t calm =
        __builtin_ctz(lifting->pullbacks | lifting->reversals | 1u << (lifting->coins - 1));
    int32_t hops = MX_MIN(gap, (int32_t)MX_MIN(calm, most));
    w->site[lifting->pointer] = mx_wrap(here + hops * lifting->direction, chain->sites);
    w->hops += hops;
    mx_spend_coins(lifting, hops);
    return hops;
}

MX_RULE void walk(const mx_exclusion *chain, walker *w, int64_t steps) {
    for (; steps > 0; steps--) {
        bool lifted = chain->process == MX_LIFTED_TASEP;
        int32_t particle = w->lifting.pointer, before = w->site[particle];
        if (lifted)
            steps -= fly(chain, w, steps - 1);
        mx_exclusion_choice choice = mx_exclusion_choose(chain, &w->lifting, &w->stream);
        if (!lifted) {
            particle = choice.particle;
            before = w->site[particle];
        }
        w->hops += mx_exclusion_move(chain, &w->lifting, w->site, choice);
        w->sum += chain->phases[w->site[particle]] - chain->phases[before];
    }
}

/* `process` and `one_way` are constants, for the compiler to specialise the rule. */
MX_RULE void walk_chains(batch *work, mx_exclusion_run run, mx_exclusion_process process,
                         bool one_way) {
    mx_exclusion chain = *work->chain;
    chain.process = process;
    if (one_way) {
        chain.walls = false;
        chain.reversal_digits = 0;
    }
    mx_chains *chains = work->chains;
    for (int c = 0; c < chains->count; c++) {
        mx_exclusion_state *state = mx_chain_state(chains, c);
        walker w = {state->lifting, state->site, chains->streams[c], work->sums[c], 0};
        if (one_way)
            w.lifting = (mx_exclusion_lifting){1, w.lifting.pointer, w.lifting.pullbacks, 0,
                                               w.lifting.coins};
        for (int64_t draw = 0; draw < run.draws; draw++) {
            walk(&chain, &w, run.stride);
            if (run.values)
                mx_exclusion_observe(&chain, w.sum, run.values + c * run.pitch + draw,
                                     chains->count * run.pitch);
        }
        state->lifting = w.lifting;
        chains->streams[c] = w.stream;
        chains->counters[c] += w.hops;
        work->sums[c] = w.sum;
    }
}

static void sync(void *opened) {
    batch *work = opened;
    if (work->form == IN_ENGINE)
        work->engine->store(work->engine_work);
}

static void run_in_place(batch *work, mx_exclusion_run run) {
    const mx_exclusion *chain = work->chain;
    sync(work);
    for (int c = 0; work->form != IN_PLACE && c < work->chains->count; c++)
        work->sums[c] = mx_exclusion_phase_sum(chain, mx_chain_state(work->chains, c));
    work->form = IN_PLACE;
    if (chain->process == MX_SSEP)
        walk_chains(work, run, MX_SSEP, false);
    else if (chain->process == MX_TASEP)
        walk_chains(work, run, MX_TASEP, false);
    else if (chain->directions == 1)
        walk_chains(work, run, MX_LIFTED_TASEP, true);
    else
        walk_chains(work, run, MX_LIFTED_TASEP, false);
}

static void run_in_engine(batch *work, mx_exclusion_run run) {
    if (work->form != IN_ENGINE)
        work->engine->load(work->engine_work);
    work->form = IN_ENGINE;
    work->engine->run(work->engine_work, run);
}

static void advance(void *opened, int64_t steps) {
    batch *work = opened;
    mx_exclusion_run run = {.stride = steps, .draws = 1};
    /* A change of form reads every particle, which a few steps do not repay. */
    if (!work->engine_work || (work->form == IN_PLACE && steps < work->chain->particles))
        run_in_place(work, run);
    else
        run_in_engine(work, run);
}

static void draw(void *opened, int64_t stride, int64_t draws, double *values, size_t pitch) {
    batch *work = opened;
    mx_exclusion_run run = {stride, draws, values, pitch};
    if (!work->engine_work || stride < work->shortest)
        run_in_place(work, run);
    else
        run_in_engine(work, run);
}

static const mx_exclusion_engine *choose_engine(const mx_exclusion *chain, int chains) {
    if (chain->process != MX_LIFTED_TASEP)
        return MX_ISA_PICK(mx_exclusion_gaps);
    /* Each step waits for the one before, and waits less in a plain register than in a vector. */
    return chains <= 2 ? &mx_exclusion_bits_baseline : MX_ISA_PICK(mx_exclusion_bits);
}

static void *open_batch(const void *chain, mx_chains *chains, mx_pool *pool) {
    batch *work = mx_new(pool, batch, 1);
    *work = (batch){.chain = chain,
                    .chains = chains,
                    .engine = choose_engine(chain, chains->count),
                    .sums = mx_new(pool, mx_phase, chains->count)};
    work->engine_work = work->engine->open(chain, chains, &work->shortest, pool);
    return work;
}

const mx_kernel mx_exclusion_kernel = {open_batch, advance, draw, sync};
