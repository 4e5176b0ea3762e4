/* The driver of the engines: it gathers replicas, exchanges temperatures and measures. Replica k of
   chain c is number c * rungs + k. */
#include "models/sk/kernel.h"
#include "models/sk/draws.h"
#include "models/sk/ladder.h"
#include "models/sk/threshold.h"

typedef struct {
    mx_sk_replicas replicas;
    mx_chains *chains;
    const mx_sk_engine *engine;
    void *engine_work;
    float *temperatures;     /* by rung */
    mx_sk_weave *swap_draws; /* by chain */
    mx_u32s *allowances;
} driver;

static void *state_of(const driver *work, int chain) {
    return work->chains->states + (size_t)chain * work->chains->pitch;
}

static uint64_t *counters_of(const driver *work, int chain) {
    return work->chains->counters + (size_t)chain * work->replicas.sk->counters;
}

static mx_pcg *saved_stream(const driver *work, int chain, int replica) {
    const mx_sk *sk = work->replicas.sk;
    return sk->rungs > 1 ? &mx_sk_streams_of(sk, state_of(work, chain))[replica]
                         : &work->chains->streams[chain];
}

static int replica_on(const driver *work, int chain, int rung) {
    const mx_sk *sk = work->replicas.sk;
    return chain * sk->rungs + mx_sk_replica_on(sk, state_of(work, chain), rung);
}

static void place(const driver *work, int replica, int rung) {
    work->replicas.rung[replica] = rung;
    work->replicas.temperature[replica] = work->temperatures[rung];
}

static void gather(driver *work, const mx_sk *sk, mx_pool *pool) {
    int count = work->chains->count * sk->rungs, words = (sk->spins + 31) / 32;
    int pitch = (count + 15) / 16 * 16;
    mx_sk_replicas *replicas = &work->replicas;
    *replicas = (mx_sk_replicas){.sk = sk,
                                 .count = count,
                                 .pitch = pitch,
                                 .words = words,
                                 .down = mx_new(pool, uint32_t, (size_t)words * pitch),
                                 .energy = mx_new(pool, int64_t, pitch),
                                 .moves = mx_new(pool, uint64_t, pitch),
                                 .streams = mx_new(pool, mx_pcg, pitch),
                                 .rung = mx_new(pool, int, pitch),
                                 .temperature = mx_new(pool, float, pitch),
                                 .share = (float)mx_metropolis_share(&sk->parameters->sampler)};
    for (int r = 0; r < count; r++) {
        int chain = r / sk->rungs, k = r % sk->rungs;
        const int8_t *spins = mx_sk_spins_of(sk, state_of(work, chain), k);
        for (int j = 0; j < sk->spins; j++)
            *mx_sk_word(replicas, r, j) |= (uint32_t)(spins[j] < 0) << j % 32;
        replicas->streams[r] = *saved_stream(work, chain, k);
        place(work, replica_on(work, chain, k), k);
    }
}

static void *open_kernel(const void *instance, mx_chains *chains, mx_pool *pool) {
    const mx_sk *sk = instance;
    driver *work = mx_new(pool, driver, 1);
    work->chains = chains;
    work->temperatures = mx_new(pool, float, sk->rungs);
    for (int rung = 0; rung < sk->rungs; rung++)
        work->temperatures[rung] = mx_sk_temperature(sk, sk->parameters->beta.values[rung]);
    if (sk->rungs > 1) {
        work->allowances = mx_new(pool, mx_u32s, sk->rungs / 2 / MX_LANES + 1);
        work->swap_draws = mx_new(pool, mx_sk_weave, chains->count);
        for (int chain = 0; chain < chains->count; chain++)
            work->swap_draws[chain] = mx_sk_weave_of(&chains->streams[chain], 1, 0, 1);
    }
    gather(work, sk, pool);
    work->engine = MX_ISA_NAME(mx_sk_fastest_engine)(sk, work->replicas.count);
    work->engine_work = work->engine->open(&work->replicas, pool);
    return work->engine_work ? work : NULL;
}

static void count_moves(const driver *work, int chain) {
    int rungs = work->replicas.sk->rungs;
    uint64_t *counters = counters_of(work, chain), *moves = work->replicas.moves + chain * rungs;
    const int *rung = work->replicas.rung + chain * rungs;
    for (int k = 0; k < rungs; k++) {
        counters[rung[k]] += moves[k];
        moves[k] = 0;
    }
}

static void exchange(const driver *work, int chain) {
    const mx_sk *sk = work->replicas.sk;
    int rungs = sk->rungs;
    int vectors = mx_sk_weave_draw(&work->swap_draws[chain], rungs / 2, work->allowances);
    for (int v = 0; v < vectors; v++)
        work->allowances[v] = (mx_u32s)mx_sk_minus_log(mx_sk_uniform(work->allowances[v]));
    mx_sk_ladder *ladder = mx_sk_ladder_of(sk, state_of(work, chain));
    count_moves(work, chain);
    mx_sk_exchange(sk, ladder, work->replicas.energy + chain * rungs,
                   (const float *)work->allowances, counters_of(work, chain));
    for (int r = 0; r < rungs; r++)
        place(work, chain * rungs + ladder->places[r].replica, r);
}

static void settle(const driver *work) {
    if (work->engine->settle)
        work->engine->settle(work->engine_work);
}

static void advance(void *work_, int64_t steps) {
    const driver *work = work_;
    const mx_sk *sk = work->replicas.sk;
    if (sk->rungs == 1) {
        work->engine->advance(work->engine_work, steps);
        return;
    }
    for (; steps > 0; steps -= sk->quantum) {
        work->engine->advance(work->engine_work, sk->quantum);
        settle(work);
        for (int chain = 0; chain < work->chains->count; chain++)
            exchange(work, chain);
    }
}

/* The sum of s_j s'_j for two replicas, or of s_j if `other` is negative. */
MX_INLINE int sum_of_spins(const mx_sk_replicas *replicas, int replica, int other) {
    int down = 0;
    for (int first = 0; first < replicas->sk->spins; first += 32)
        down += __builtin_popcount(*mx_sk_word(replicas, replica, first) ^
                                   (other < 0 ? 0 : *mx_sk_word(replicas, other, first)));
    return replicas->sk->spins - 2 * down;
}

static void measure(const driver *work, double *values, size_t pitch) {
    const mx_sk_replicas *replicas = &work->replicas;
    const mx_sk *sk = replicas->sk;
    int chains = work->chains->count;
    size_t track = chains * pitch;
    if (sk->rungs == 1) /* a ladder's exchanges have done it */
        settle(work);
    for (int rung = 0; rung < sk->rungs; rung++, values += MX_SK_OBSERVABLES * track)
        for (int chain = 0, previous = 0; chain < chains; chain++) {
            int r = replica_on(work, chain, rung);
            mx_sk_observe(sk, replicas->energy[r], sum_of_spins(replicas, r, -1),
                          values + chain * pitch, track);
            if (chain % 2)
                mx_sk_observe_pair(sk, sum_of_spins(replicas, r, previous),
                                   values + (chain - 1) * pitch, track);
            previous = r;
        }
}

static void draw(void *work, int64_t stride, int64_t draws, double *values, size_t pitch) {
    for (int64_t d = 0; d < draws; d++) {
        advance(work, stride);
        measure(work, values + d, pitch);
    }
}

static void sync_chains(void *work_) {
    const driver *work = work_;
    const mx_sk_replicas *replicas = &work->replicas;
    const mx_sk *sk = replicas->sk;
    if (work->engine->sync)
        work->engine->sync(work->engine_work);
    if (sk->rungs > 1)
        mx_sk_unweave(work->swap_draws, 1, work->chains->streams, work->chains->count);
    for (int chain = 0, r = 0; chain < work->chains->count; chain++) {
        count_moves(work, chain);
        for (int k = 0; k < sk->rungs; k++, r++) {
            int8_t *spins = mx_sk_spins_of(sk, state_of(work, chain), k);
            for (int j = 0; j < sk->spins; j++)
                spins[j] = (int8_t)mx_sk_spin(replicas, r, j);
            *saved_stream(work, chain, k) = replicas->streams[r];
        }
    }
}

const mx_kernel MX_ISA_NAME(mx_sk_kernel) = {open_kernel, advance, draw, sync_chains};
