/* Sub-cubes and stars for a lone chain: the scalar rule, with cached fields. */
#include "models/sk/block_proposal.h"
#include "models/sk/fields.h"
#include "samplers/lanes.h"

typedef struct {
    mx_sk_replicas *replicas;
    int32_t *fields;
    int8_t *spins;
    mx_sk_block block;
} engine;

MX_INLINE void move(engine *e, int member) {
    mx_sk_replicas *replicas = e->replicas;
    int32_t sites[MX_SK_MOST_FLIPS];
    mx_sk_flip flips[MX_SK_MOST_FLIPS];
    int count = mx_sk_block_flips(&e->block, member, sites);
    for (int f = 0; f < count; f++) {
        int site = sites[f];
        e->spins[site] = (int8_t)-e->spins[site];
        *mx_sk_word(replicas, 0, site) ^= 1u << (site & 31);
        flips[f] = (mx_sk_flip){(const mx_i32s *)mx_sk_row(replicas->sk, site), 2 * e->spins[site]};
    }
    MX_ISA_NAME(mx_sk_fields_add)(e->fields, replicas->words, flips, count);
    replicas->energy[0] += e->block.energies[member];
    replicas->moves[0]++;
}

static void advance(void *work, int64_t steps) {
    engine *e = work;
    mx_sk_block *b = &e->block;
    const mx_sk_parameters *parameters = b->sk->parameters;
    mx_pcg *stream = e->replicas->streams;
    int sweep = (int)mx_sk_block_sweep(parameters), turn = 0;
    for (int64_t t = 0; t < steps; t++, turn = turn + 1 < sweep ? turn + 1 : 0) {
        mx_sk_block_propose(b, stream, turn);
        for (int i = 0; i < b->span; i++)
            b->fields[i] = e->fields[b->sites[i]];
        mx_sk_block_weigh(b, parameters->beta.values[0], e->spins);
        double uniform = mx_pcg_uniform(stream);
        int member = MX_ISA_NAME(mx_pick_alone)(&parameters->sampler, b->log_weights, uniform);
        if (member != 0)
            move(e, member);
    }
}

static void *open_engine(mx_sk_replicas *replicas, mx_pool *pool) {
    const mx_sk *sk = replicas->sk;
    engine *e = mx_new(pool, engine, 1);
    e->replicas = replicas;
    e->fields = MX_ISA_NAME(mx_sk_fields_new)(replicas, pool);
    e->spins = mx_new(pool, int8_t, sk->spins);
    for (int j = 0; j < sk->spins; j++)
        e->spins[j] = (int8_t)mx_sk_spin(replicas, 0, j);
    mx_sk_block_shape(&e->block, sk);
    return e;
}

const mx_sk_engine MX_ISA_NAME(mx_sk_block_alone) = {.open = open_engine, .advance = advance};
