/* Hands a batch to an engine, or steps its lists of sites in place where that is faster: at short
   strides, since the observables can then follow each hop, and for a lifted chain whose steps are
   mostly calm. */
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
    mx_phase *sums;     /* of each chain, while IN_PLACE */
    int64_t unmeasured; /* the steps since the last draw, up to a sweep */
} batch;

/* A chain being stepped in place. It is a local copy, so that it can stay in registers. */
typedef struct {
    mx_exclusion_lifting lifting;
    int32_t *site;
    mx_pcg stream;
    mx_phase sum;
    uint64_t hops;
} walker;

/* Makes at once a run of calm steps of a lifted chain, and returns their number: hops without a
   pullback, or blocked steps that a pullback undoes. It makes at most `most`, and keeps a coin. */
MX_RULE int32_t skip_calm(const mx_exclusion *chain, walker *w, int64_t most) {
    mx_exclusion_lifting *lifting = &w->lifting;
    mx_refill_coins(chain, lifting, &w->stream);
    int32_t here = w->site[lifting->pointer], next = lifting->pointer + lifting->direction;
    bool at_front = mx_past_wall(chain, next, chain->particles);
    int32_t obstacle = w->site[mx_wrap(next, chain->particles)];
    if (at_front)
        obstacle = next < 0 ? -1 : chain->sites;
    int32_t gap = mx_wrap((obstacle - here) * lifting->direction - 1, chain->sites);
    uint32_t blocked = -(uint32_t)(gap == 0 && !at_front);
    uint32_t events = (lifting->pullbacks ^ blocked) | lifting->reversals;
    int32_t calm = (int32_t)MX_MIN(__builtin_ctz(events | 1u << (lifting->coins - 1)), most);
    int32_t hops = MX_MIN(gap, calm), steps = hops | (calm & (int32_t)blocked);
    w->site[lifting->pointer] = mx_wrap(here + hops * lifting->direction, chain->sites);
    w->hops += hops;
    mx_spend_coins(lifting, steps);
    return steps;
}

MX_RULE void walk(const mx_exclusion *chain, walker *w, int64_t steps) {
    bool lifted = chain->process == MX_LIFTED_TASEP;
    bool skips = lifted && steps > 2 && chain->calm > 0.6;
    for (; steps > 0; steps--) {
        int32_t particle = w->lifting.pointer, before = w->site[particle];
        if (skips)
            steps -= skip_calm(chain, w, steps - 1);
        mx_exclusion_choice choice = mx_exclusion_choose(chain, &w->lifting, &w->stream);
        if (!lifted) {
            particle = choice.particle;
            before = w->site[particle];
        }
        w->hops += mx_exclusion_move(chain, &w->lifting, w->site, choice);
        w->sum += chain->phases[w->site[particle]] - chain->phases[before];
    }
}

MX_RULE void walk_each(batch *work, mx_exclusion chain, mx_exclusion_run run) {
    mx_chains *chains = work->chains;
    for (int c = 0; c < chains->count; c++) {
        mx_exclusion_state *state = mx_chain_state(chains, c);
        walker w = {state->lifting, state->site, chains->streams[c], work->sums[c], 0};
        if (chain.directions == 1) /* true already, but now the compiler knows */
            w.lifting.direction = 1;
        for (int64_t draw = 0; draw < run.draws; draw++) {
            walk(&chain, &w, run.stride);
            if (run.values)
                mx_exclusion_observe(&chain, w.sum, run.values + c * run.pitch + draw, run.apart);
        }
        state->lifting = w.lifting;
        chains->streams[c] = w.stream;
        chains->counters[c] += w.hops;
        work->sums[c] = w.sum;
    }
}

/* A draw after every step has a loop of its own, with fewer counters to keep in registers. */
MX_RULE void walk_chains(batch *work, mx_exclusion chain, mx_exclusion_run run) {
    if (run.stride == 1 && run.values && !chain.walls) {
        run.stride = 1;
        chain.walls = false;
        walk_each(work, chain, run);
    } else {
        walk_each(work, chain, run);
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
        walk_chains(work, mx_exclusion_known(chain, MX_SSEP, 1), run);
    else if (chain->directions == 2)
        walk_chains(work, *chain, run);
    else if (chain->process == MX_TASEP)
        walk_chains(work, mx_exclusion_known(chain, MX_TASEP, 1), run);
    else
        walk_chains(work, mx_exclusion_known(chain, MX_LIFTED_TASEP, 1), run);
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
    int64_t sweep = work->chain->particles;
    work->unmeasured = MX_MIN(sweep, work->unmeasured + steps);
    if (!work->engine_work || (work->form == IN_PLACE && work->unmeasured < sweep))
        run_in_place(work, run);
    else
        run_in_engine(work, run);
}

static void draw(void *opened, int64_t stride, int64_t draws, double *values, size_t pitch) {
    batch *work = opened;
    mx_exclusion_run run = {stride, draws, values, pitch, work->chains->count * pitch};
    work->unmeasured = 0;
    if (!work->engine_work || stride < work->shortest)
        run_in_place(work, run);
    else
        run_in_engine(work, run);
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

static bool try_engine(batch *work, const mx_exclusion_engine *engine, mx_pool *pool) {
    work->engine = engine;
    work->engine_work = engine->open(work->chain, work->chains, &work->shortest, pool);
    return work->engine_work;
}

static void *open_batch(const void *instance, mx_chains *chains, mx_pool *pool) {
    batch *work = mx_new(pool, batch, 1);
    *work =
        (batch){.chain = instance, .chains = chains, .sums = mx_new(pool, mx_phase, chains->count)};
    if (!toss_together(chains))
        return work;
    /* A lifted step waits for the one before, and less in a plain register than in a vector. */
    if (work->chain->process == MX_LIFTED_TASEP && chains->count < 3)
        try_engine(work, &mx_exclusion_bits_baseline, pool);
    else if (work->chain->process == MX_LIFTED_TASEP)
        try_engine(work, MX_ISA_PICK(mx_exclusion_bits), pool);
    else if (!try_engine(work, MX_ISA_PICK(mx_exclusion_bytes), pool) &&
             !try_engine(work, MX_ISA_PICK(mx_exclusion_levels), pool))
        try_engine(work, MX_ISA_PICK(mx_exclusion_gaps), pool);
    return work;
}

const mx_kernel mx_exclusion_kernel = {open_batch, advance, draw, sync};
