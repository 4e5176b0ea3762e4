/* Random sites with cached fields, for large replicas or few. */
#include "models/sk/fields.h"
#include "models/sk/kernel.h"
#include "models/sk/sites.h"

enum { AHEAD = 256, LARGEST_GROUP = 8 };

/* A replica, and what chance has decided for its coming steps. */
typedef struct {
    _Alignas(64) uint32_t sites[AHEAD];
    int32_t thresholds[AHEAD];
    int32_t *fields;
    int8_t *spins;
    uint32_t *down;
    int64_t energy;
    uint64_t moves;
} walker;

typedef struct {
    walker walkers[LARGEST_GROUP];
    mx_sk_chooser chooser;
    mx_sk_replicas *replicas;
    int32_t *fields;
    int8_t *spins; /* laid out as the fields are */
    int group;     /* replicas that step together */
} engine;

/* What a flip needs, where the compiler can keep it in registers. */
typedef struct {
    const int32_t *couplings;
    size_t pitch, down_pitch;
    int words;
} layout;

/* Does all that a step needs but to update the fields. `flips` is 0 or 1. */
MX_INLINE mx_sk_flip turn_spin(layout at, walker *own, size_t site, int32_t field, int flips) {
    int32_t change = -flips & -2 * own->spins[site];
    own->energy -= (int64_t)change * field;
    own->moves += flips;
    own->down[site / 32 * at.down_pitch] ^= (uint32_t)flips << site % 32;
    own->spins[site] = (int8_t)(own->spins[site] + change);
    return (mx_sk_flip){(const mx_i32s *)(at.couplings + site * at.pitch), change};
}

/* The fields lag one flip behind: the next flip is found before the last one's row is added, so
   that its own row can be on its way from memory. */
static void step_alone(layout at, walker *own, int steps) {
    mx_sk_flip last = {(const mx_i32s *)at.couplings, 0};
    int32_t *fields = own->fields;
    const int8_t *spins = own->spins;
    for (int step = 0; step < steps; step++) {
        size_t site = own->sites[step];
        int32_t field = fields[site] + last.change * ((const int32_t *)last.row)[site];
        if (spins[site] * field > own->thresholds[step])
            continue;
        mx_sk_flip flip = turn_spin(at, own, site, field, 1);
        if (last.change)
            mx_sk_add_row(fields, at.words, last, flip.row);
        last = flip;
    }
    if (last.change)
        mx_sk_add_row(fields, at.words, last, NULL);
}

/* A short row costs less to add, times zero if need be, than a branch does to mispredict. The
   replicas take turns, so that each has time to finish. */
MX_INLINE void step_in_turn(layout at, walker *walkers, int members, int steps, int words) {
    for (int step = 0; step < steps; step++)
        for (walker *own = walkers; own < walkers + members; own++) {
            size_t site = own->sites[step];
            int32_t *fields = own->fields, field = fields[site];
            int flips = own->spins[site] * field <= own->thresholds[step];
            mx_sk_add_row(fields, words, turn_spin(at, own, site, field, flips), NULL);
        }
}

static void step_group(engine *work, int members, int steps) {
    const mx_sk_replicas *replicas = work->replicas;
    layout at = {replicas->sk->couplings, replicas->sk->pitch, replicas->pitch, replicas->words};
    if (members == 1)
        step_alone(at, work->walkers, steps);
    else if (at.words == 1)
        step_in_turn(at, work->walkers, members, steps, 1);
    else
        step_in_turn(at, work->walkers, members, steps, at.words);
}

static void advance_group(engine *work, int first, int members, int64_t steps) {
    const mx_sk_replicas *replicas = work->replicas;
    for (int m = 0; m < members; m++) {
        walker *own = &work->walkers[m];
        own->fields = work->fields + (first + m) * replicas->sk->pitch;
        own->spins = work->spins + (first + m) * replicas->sk->pitch;
        own->down = replicas->down + first + m;
        own->energy = replicas->energy[first + m];
        own->moves = replicas->moves[first + m];
    }
    for (; steps > 0; steps -= AHEAD) {
        int batch = (int)MX_MIN(steps, AHEAD);
        for (int m = 0; m < members; m++)
            mx_sk_choose(&work->chooser, first + m, batch, (mx_u32s *)work->walkers[m].sites,
                         (mx_i32s *)work->walkers[m].thresholds);
        step_group(work, members, batch);
    }
    for (int m = 0; m < members; m++) {
        replicas->energy[first + m] = work->walkers[m].energy;
        replicas->moves[first + m] = work->walkers[m].moves;
    }
}

static void advance(void *work_, int64_t steps) {
    engine *work = work_;
    int count = work->replicas->count;
    for (int first = 0; first < count; first += work->group)
        advance_group(work, first, MX_MIN(work->group, count - first), steps);
}

static void sync_streams(void *work) {
    mx_sk_chooser_sync(&((engine *)work)->chooser);
}

static void *open_alone(mx_sk_replicas *replicas, mx_pool *pool) {
    const mx_sk *sk = replicas->sk;
    engine *work = mx_new(pool, engine, 1);
    work->replicas = replicas;
    work->chooser = mx_sk_chooser_of(replicas, 1, pool);
    work->fields = MX_ISA_NAME(mx_sk_fields_new)(replicas, pool);
    work->spins = mx_new(pool, int8_t, sk->pitch * replicas->count);
    for (int r = 0; r < replicas->count; r++)
        for (int i = 0; i < sk->spins; i++)
            work->spins[r * sk->pitch + i] = (int8_t)mx_sk_spin(replicas, r, i);
    work->group = 1;
    return work;
}

static void *open_in_turn(mx_sk_replicas *replicas, mx_pool *pool) {
    engine *work = open_alone(replicas, pool);
    work->group = LARGEST_GROUP;
    return work;
}

const mx_sk_engine MX_ISA_NAME(mx_sk_alone_engine) = {open_alone, advance, sync_streams};
const mx_sk_engine MX_ISA_NAME(mx_sk_in_turn_engine) = {open_in_turn, advance, sync_streams};
