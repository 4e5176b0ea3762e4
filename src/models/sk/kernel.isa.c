/* The driver of the engines: it gathers replicas, exchanges temperatures and measures. Replica k of
   chain c is number c * rungs + k. */
#include "models/sk/kernel.h"
#include "models/sk/block.h"
#include "models/sk/draws.h"
#include "models/sk/ladder.h"
#include "models/sk/threshold.h"

typedef struct {
    mx_sk_jumps jumps;
    mx_sk_replicas replicas;
    mx_chains *chains;
    const mx_sk_engine *engine;
    void *engine_work;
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

static void gather(driver *work, const mx_sk *sk, mx_pool *pool) {
    int count = work->chains->count * sk->rungs, words = (sk->spins + 31) / 32;
    int pitch = (count + 15) / 16 * 16;
    mx_sk_heat *heats = mx_new(pool, mx_sk_heat, sk->rungs);
    for (int rung = 0; rung < sk->rungs; rung++)
        heats[rung] = mx_sk_heat_at(sk, sk->parameters->beta.values[rung]);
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
                                 .heats = heats,
                                 .share = (float)mx_metropolis_share(&sk->parameters->sampler)};
    for (int r = 0; r < count; r++) {
        int chain = r / sk->rungs, k = r % sk->rungs;
        const int8_t *spins = mx_sk_spins_of(sk, state_of(work, chain), k);
        for (int j = 0; j < sk->spins; j++)
            *mx_sk_word(replicas, r, j) |= (uint32_t)(spins[j] < 0) << j % 32;
        replicas->streams[r] = *saved_stream(work, chain, k);
        replicas->rung[replica_on(work, chain, k)] = k;
    }
}

static bool try_engine(driver *work, const mx_sk_engine *engine, mx_pool *pool) {
    work->engine = engine;
    work->engine_work = engine->open ? engine->open(&work->replicas, pool) : NULL;
    return work->engine_work;
}

static bool open_engine(driver *work, mx_pool *pool) {
    const mx_sk_parameters *parameters = work->replicas.sk->parameters;
    if (mx_sk_moves_blocks(parameters))
        return try_engine(work, mx_sk_block_engine(), pool);
    if (parameters->order == MX_SK_RANDOM)
        return try_engine(work, &MX_ISA_NAME(mx_sk_random_engine), pool);
    return try_engine(work, &MX_ISA_NAME(mx_sk_lookup_engine), pool) ||
           try_engine(work, &MX_ISA_NAME(mx_sk_sweep_engine), pool);
}

static void *open_kernel(const void *instance, mx_chains *chains, mx_pool *pool) {
    const mx_sk *sk = instance;
    driver *work = mx_new(pool, driver, 1);
    mx_sk_jumps_fill(&work->jumps);
    work->chains = chains;
    work->allowances = mx_new(pool, mx_u32s, sk->rungs / 2 / MX_LANES + 1);
    gather(work, sk, pool);
    return open_engine(work, pool) ? work : NULL;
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
    int rungs = sk->rungs, pairs = rungs / 2;
    mx_pcg *stream = &work->chains->streams[chain];
    mx_sk_peek(&work->jumps.every, *stream, pairs, work->allowances);
    for (int left = pairs; left > 0; left -= MX_SK_LONGEST_JUMP)
        mx_sk_jump(&work->jumps, stream, MX_MIN(left, MX_SK_LONGEST_JUMP));
    for (int v = 0; v * MX_LANES < pairs; v++)
        work->allowances[v] = (mx_u32s)mx_sk_minus_log(mx_sk_uniform(work->allowances[v]));
    mx_sk_ladder *ladder = mx_sk_ladder_of(sk, state_of(work, chain));
    count_moves(work, chain);
    mx_sk_exchange(sk, ladder, work->replicas.energy + chain * rungs,
                   (const float *)work->allowances, counters_of(work, chain));
    int *rung = work->replicas.rung + chain * rungs;
    for (int r = 0; r < rungs; r++)
        rung[ladder->places[r].replica] = r;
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
