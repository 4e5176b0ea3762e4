/* Random sites with cached fields. Replicas visit different sites, so they share no arithmetic, and
   the time goes to mispredicted branches if rows are short and to fetching them if they are long.
 */
#include "models/sk/draws.h"
#include "models/sk/fields.h"
#include "models/sk/kernel.h"
#include "models/sk/threshold.h"

enum { BATCH = MX_SK_LONGEST_JUMP, GROUP = 8 };

/* A replica, and what chance has decided for its coming steps. */
typedef struct {
    _Alignas(64) uint32_t sites[BATCH];
    int32_t thresholds[BATCH];
    int32_t *fields;
    int8_t *spins;
    uint32_t *down;
    int64_t energy;
    uint64_t moves;
} walker;

typedef struct {
    mx_sk_jumps jumps;
    walker walkers[2 * GROUP];
    mx_sk_replicas *replicas;
    int32_t *fields;
    int8_t *spins; /* laid out as the fields are */
    int mode;
} engine;

/* What a flip needs, where the compiler can keep it in registers. */
typedef struct {
    const int32_t *couplings;
    size_t pitch, down_pitch;
    int vectors;
} layout;

static void *open_engine(mx_sk_replicas *replicas, mx_pool *pool) {
    const mx_sk *sk = replicas->sk;
    engine *work = mx_new(pool, engine, 1);
    mx_sk_jumps_fill(&work->jumps);
    work->replicas = replicas;
    work->fields = MX_ISA_NAME(mx_sk_fields_new)(replicas, pool);
    work->spins = mx_new(pool, int8_t, sk->pitch * replicas->count);
    for (int r = 0; r < replicas->count; r++)
        for (int i = 0; i < sk->spins; i++)
            work->spins[r * sk->pitch + i] = (int8_t)mx_sk_spin(replicas, r, i);
    work->mode = sk->spins <= 512 ? 2 * GROUP : 1;
    return work;
}

static void draw_luck(const engine *work, int replica, int steps, walker *own) {
    const mx_sk_replicas *replicas = work->replicas;
    mx_u32s *sites = (mx_u32s *)own->sites, draws[BATCH / MX_LANES];
    mx_pcg *stream = &replicas->streams[replica];
    mx_sk_peek(&work->jumps.even, *stream, steps, sites);
    mx_sk_peek(&work->jumps.odd, *stream, steps, draws);
    mx_sk_jump(&work->jumps, stream, steps);
    mx_sk_jump(&work->jumps, stream, steps);
    int vectors = (steps + MX_LANES - 1) / MX_LANES, spins = replicas->sk->spins;
    for (int v = 0; v < vectors; v++)
        sites[v] = mx_multiply_high(sites[v], spins);
    mx_f32s temperature = (mx_f32s){0} + replicas->heats[replicas->rung[replica]].temperature;
    mx_sk_thresholds(draws, vectors, replicas->share, temperature, (mx_u32s){0},
                     (mx_i32s *)own->thresholds);
}

/* Does all that a flip needs but to update the fields. */
MX_INLINE mx_sk_flip turn_spin(layout at, walker *own, size_t site, int32_t field) {
    int32_t change = -2 * own->spins[site];
    own->energy -= (int64_t)change * field;
    own->moves++;
    own->down[site / 32 * at.down_pitch] ^= 1u << site % 32;
    own->spins[site] = (int8_t)(change >> 1);
    return (mx_sk_flip){(const mx_i32s *)(at.couplings + site * at.pitch), change};
}

/* `next` is a row to fetch meanwhile, or NULL. */
MX_INLINE void add_row(layout at, int32_t *fields, mx_sk_flip flip, const mx_i32s *next) {
    for (int first = 0; first < at.vectors; first += MX_SK_WORD_VECTORS)
        MX_UNROLL for (int v = 0; v < MX_SK_WORD_VECTORS; v++) {
            if (next && v * MX_LANES % 16 == 0)
                __builtin_prefetch(next + first + v, 0, 3);
            ((mx_u32s *)fields)[first + v] += mx_sk_times(flip.row[first + v], flip.change);
        }
}

/* One replica, one flip behind: the next flip is found before the last one's row is added, so its
   own row can be on its way. */
MX_INLINE void step_alone(layout at, walker *own, int steps) {
    mx_sk_flip last = {(const mx_i32s *)at.couplings, 0};
    int32_t *fields = own->fields;
    const int8_t *spins = own->spins;
    for (int step = 0; step < steps; step++) {
        size_t site = own->sites[step];
        int32_t field = fields[site] + last.change * ((const int32_t *)last.row)[site];
        if (spins[site] * field > own->thresholds[step])
            continue;
        mx_sk_flip flip = turn_spin(at, own, site, field);
        if (!flip.row)
            __builtin_unreachable();
        if (last.change)
            add_row(at, fields, last, flip.row);
        last = flip;
    }
    if (last.change)
        add_row(at, fields, last, NULL);
}

typedef struct {
    int count;
    walker *movers[GROUP + 1];
} verdict;

MX_INLINE int test_group(walker *group, int members, int step, walker **movers) {
    size_t count = 0;
    MX_UNROLL for (int m = 0; m < GROUP; m++) {
        if (m >= members)
            break;
        walker *own = &group[m];
        size_t site = own->sites[step];
        movers[count] = own;
        count += own->spins[site] * own->fields[site] <= own->thresholds[step];
    }
    return count;
}

MX_INLINE void move_group(layout at, walker *const *movers, int count, int step) {
    for (int k = 0; k < count; k++) {
        walker *own = movers[k];
        size_t site = own->sites[step];
        int32_t *fields = own->fields;
        add_row(at, fields, turn_spin(at, own, site, fields[site]), NULL);
    }
}

/* Two groups take turns. Each is tested without a branch, and before the other's flips are made, so
   that the number of its own is known early and mispredicting it costs little. */
MX_INLINE void step_together(layout at, walker *walkers, int members, int steps) {
    int half = members / 2;
    walker *first[GROUP + 1], *second[GROUP + 1];
    int firsts = test_group(walkers, half, 0, first);
    for (int step = 0; step < steps; step++) {
        int seconds = test_group(walkers + half, members - half, step, second);
        move_group(at, first, firsts, step);
        if (step + 1 < steps)
            firsts = test_group(walkers, half, step + 1, first);
        move_group(at, second, seconds, step);
    }
}

static void step_walkers(engine *work, int members, int steps) {
    const mx_sk_replicas *replicas = work->replicas;
    layout at = {replicas->sk->couplings, replicas->sk->pitch, replicas->pitch,
                 replicas->words * MX_SK_WORD_VECTORS};
    if (members == 1)
        step_alone(at, work->walkers, steps);
    else
        step_together(at, work->walkers, members, steps);
}

static void advance(void *work_, int64_t steps) {
    engine *work = work_;
    const mx_sk_replicas *replicas = work->replicas;
    for (int first = 0; first < replicas->count; first += work->mode) {
        int members = MX_MIN(work->mode, replicas->count - first);
        for (int m = 0; m < members; m++) {
            walker *own = &work->walkers[m];
            own->fields = work->fields + (first + m) * replicas->sk->pitch;
            own->spins = work->spins + (first + m) * replicas->sk->pitch;
            own->down = replicas->down + first + m;
            own->energy = own->moves = 0;
        }
        for (int64_t left = steps; left > 0; left -= BATCH) {
            int batch = (int)MX_MIN(left, BATCH);
            for (int m = 0; m < members; m++)
                draw_luck(work, first + m, batch, &work->walkers[m]);
            step_walkers(work, members, batch);
        }
        for (int m = 0; m < members; m++) {
            replicas->energy[first + m] += work->walkers[m].energy;
            replicas->moves[first + m] += work->walkers[m].moves;
        }
    }
}

const mx_sk_engine MX_ISA_NAME(mx_sk_random_engine) = {.open = open_engine, .advance = advance};
