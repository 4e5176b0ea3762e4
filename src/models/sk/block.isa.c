/* The block moves of block.c with a replica in each lane. Sub-cubes and stars keep every local
   field of every replica, so a step costs a row of couplings for each spin that it flips. The
   uniform proposal looks its energies up in a table. */
#include "models/sk/block.h"

#include "samplers/lanes.h"

typedef struct {
    mx_sk_replicas *replicas;
    int span, size;
    int32_t *fields;         /* [replica][sk->pitch] */
    const int64_t *energies; /* of every state */
    mx_pcg_lanes *streams;   /* one a group */
    /* One block of each replica of a group. Costs and bonds are halved and quartered. */
    mx_i32s *sites, *signs, *costs, *bonds; /* signs: -1 where the spin is down, else 0 */
    mx_reals *changes, *log_weights;        /* of a member: its energy less the current one's */
} engine;

/* Up to MX_LANES replicas, which make all their steps together. */
typedef struct {
    int first, count, halves;
    mx_pcg_lanes *streams;
    mx_reals scale; /* beta times the unit */
} group;

MX_INLINE mx_i32s signed_lanes(mx_i32s signs, mx_i32s values) {
    return (values ^ signs) - signs;
}

/* fields += factor * row, for factor = +-1 or +-2 as `sign` and `shift` say. */
MX_INLINE void add_row(int32_t *fields, const int32_t *row, int spins, int32_t sign, int shift) {
    mx_i32s *to = (mx_i32s *)fields, signs = (mx_i32s){0} + sign;
    const mx_u32s *from = (const mx_u32s *)row;
    for (int v = 0; v * MX_LANES < spins; v += 2) {
        to[v] += signed_lanes(signs, (mx_i32s)(from[v] << shift));
        to[v + 1] += signed_lanes(signs, (mx_i32s)(from[v + 1] << shift));
    }
}

static void read_spins(engine *e, const group *g) {
    const mx_sk_replicas *replicas = e->replicas;
    size_t pitch = replicas->sk->pitch;
    for (int i = 0; i < e->span; i++) {
        for (int l = 0; l < g->count; l++) {
            int site = e->sites[i][l];
            e->signs[i][l] = (int32_t)*mx_sk_word(replicas, g->first + l, site);
            e->costs[i][l] = e->fields[(size_t)(g->first + l) * pitch + site];
        }
    }
    for (int i = 0; i < e->span; i++) {
        e->signs[i] = -(e->signs[i] >> (e->sites[i] & 31) & 1);
        e->costs[i] = signed_lanes(e->signs[i], e->costs[i]);
    }
}

/* J_ij s_i s_j, for j = `sites` with `signs`. */
MX_INLINE void read_bond(engine *e, const group *g, int i, mx_i32s sites, mx_i32s signs,
                         mx_i32s *bond) {
    const mx_sk *sk = e->replicas->sk;
    for (int l = 0; l < g->count; l++)
        (*bond)[l] = mx_sk_row(sk, e->sites[i][l])[sites[l]];
    *bond = signed_lanes(e->signs[i] ^ signs, *bond);
}

/* Doubles hold these sums exactly. */
static void subcube_changes(engine *e, const group *g) {
    for (int i = 0; i < e->span; i++) {
        mx_reals *flipped = e->changes + (1 << i);
        for (int j = 0; j < i; j++)
            read_bond(e, g, i, e->sites[j], e->signs[j], &e->bonds[j]);
        for (int h = 0; h < g->halves; h++) {
            flipped[0].halves[h] = 2 * mx_widen(&e->costs[i], h);
            for (int j = 0; j < i; j++) {
                mx_f64s with_j = -4 * mx_widen(&e->bonds[j], h);
                for (int others = 0; others < 1 << j; others++)
                    flipped[(1 << j) + others].halves[h] = flipped[others].halves[h] + with_j;
            }
            for (int others = 1; others < 1 << i; others++)
                flipped[others].halves[h] += e->changes[others].halves[h];
        }
    }
}

static void star_changes(engine *e, const group *g, mx_i32s centre) {
    mx_i32s site = {0}, sign = {0}, cost = {0};
    for (int i = 0; i < e->span; i++) {
        site |= (centre == i + 1) & e->sites[i];
        sign |= (centre == i + 1) & e->signs[i];
        cost |= (centre == i + 1) & e->costs[i];
    }
    for (int i = 0; i < e->span; i++) {
        read_bond(e, g, i, site, sign, e->bonds);
        mx_i32s both = (centre > 0) & (centre != i + 1);
        mx_i32s bond = both & e->bonds[0], first = both & cost;
        for (int h = 0; h < g->halves; h++)
            e->changes[i + 1].halves[h] =
                2 * (mx_widen(&e->costs[i], h) + mx_widen(&first, h)) - 4 * mx_widen(&bond, h);
    }
}

static void weigh(engine *e, const group *g) {
    for (int h = 0; h < g->halves; h++) {
        mx_f64s lowest = {0};
        for (int m = 1; m < e->size; m++)
            lowest = mx_smaller(lowest, e->changes[m].halves[h]);
        for (int m = 0; m < e->size; m++)
            e->log_weights[m].halves[h] = (lowest - e->changes[m].halves[h]) * g->scale.halves[h];
    }
}

/* Flips sites[i] in the lanes whose bits are set. */
MX_INLINE void flip(engine *e, const group *g, int i, uint32_t lanes) {
    mx_sk_replicas *replicas = e->replicas;
    const mx_sk *sk = replicas->sk;
    for (; lanes; lanes &= lanes - 1) {
        int l = __builtin_ctz(lanes), site = e->sites[i][l];
        *mx_sk_word(replicas, g->first + l, site) ^= 1u << (site & 31);
        add_row(e->fields + (size_t)(g->first + l) * sk->pitch, mx_sk_row(sk, site), sk->spins,
                ~e->signs[i][l], 1);
    }
}

static void step_spins(engine *e, const group *g, int turn) {
    mx_sk_replicas *replicas = e->replicas;
    const mx_sk_parameters *parameters = replicas->sk->parameters;
    bool star = parameters->proposal == MX_PROPOSE_STAR;
    int spins = replicas->sk->spins;
    if (parameters->order == MX_SK_SEQUENTIAL)
        for (int i = 0; i < e->span; i++)
            e->sites[i] = (mx_i32s){0} + (turn * e->span + i) % spins;
    else
        mx_subset_lanes(g->streams, spins, e->span, e->sites);
    read_spins(e, g);
    mx_i32s centre = {0};
    if (star)
        star_changes(e, g, centre = mx_below_lanes(g->streams, (uint32_t)e->size));
    else
        subcube_changes(e, g);
    weigh(e, g);
    mx_i32s member =
        MX_ISA_NAME(mx_pick_lanes)(&parameters->sampler, e->log_weights, g->streams, g->count);
    for (int l = 0; l < g->count; l++) {
        replicas->energy[g->first + l] += (int64_t)e->changes[member[l]].lanes[l];
        replicas->moves[g->first + l] += member[l] != 0;
    }
    for (int i = 0; i < e->span; i++) {
        mx_i32s flips = (member > 0) & ((member == i + 1) | (centre == i + 1));
        if (!star)
            flips = -(member >> i & 1);
        flip(e, g, i, mx_less_bits(flips, (mx_i32s){0}));
    }
}

static void step_uniform(engine *e, const group *g) {
    mx_sk_replicas *replicas = e->replicas;
    const mx_sk *sk = replicas->sk;
    mx_i32s *states = e->sites;
    uint32_t *down = replicas->down + g->first;
    for (int l = 0; l < g->count; l++)
        states[0][l] = (int32_t)down[l];
    mx_uniform_lanes(g->streams, 1 << sk->spins, e->size, states);
    for (int m = 0; m < e->size; m++)
        for (int l = 0; l < g->count; l++)
            e->log_weights[m].lanes[l] = (double)-e->energies[states[m][l]] * g->scale.lanes[l];
    mx_i32s member =
        MX_ISA_NAME(mx_pick_lanes)(&sk->parameters->sampler, e->log_weights, g->streams, g->count);
    for (int l = 0; l < g->count; l++) {
        down[l] = (uint32_t)states[member[l]][l];
        replicas->energy[g->first + l] = e->energies[down[l]];
        replicas->moves[g->first + l] += member[l] != 0;
    }
}

static void advance(void *work, int64_t steps) {
    engine *e = work;
    const mx_sk_replicas *replicas = e->replicas;
    const mx_sk *sk = replicas->sk;
    int sweep = (int)mx_sk_block_sweep(sk->parameters);
    for (int first = 0; first < replicas->count; first += MX_LANES) {
        group g = {first, MX_MIN(MX_LANES, replicas->count - first),
                   .streams = &e->streams[first / MX_LANES]};
        g.halves = g.count > MX_HALF ? 2 : 1;
        for (int l = 0; l < g.count; l++)
            g.scale.lanes[l] = sk->parameters->beta.values[replicas->rung[first + l]] * sk->unit;
        int turn = 0;
        for (int64_t t = 0; t < steps; t++, turn = turn + 1 < sweep ? turn + 1 : 0)
            if (e->energies)
                step_uniform(e, &g);
            else
                step_spins(e, &g, turn);
    }
}

static void sync_streams(void *work) {
    engine *e = work;
    for (int r = 0; r < e->replicas->count; r++)
        e->replicas->streams[r].state = mx_pcg_lane_state(&e->streams[r / MX_LANES], r % MX_LANES);
}

/* H = -sum_j s_j (h_j + field)/2, as the fields h count each coupling twice. */
static int64_t find_fields(const mx_sk_replicas *replicas, int replica, int32_t *fields) {
    const mx_sk *sk = replicas->sk;
    int64_t twice = 0;
    for (int j = 0; j < sk->spins; j++)
        fields[j] = sk->field;
    for (int j = 0; j < sk->spins; j++)
        add_row(fields, mx_sk_row(sk, j), sk->spins, -(mx_sk_spin(replicas, replica, j) < 0), 0);
    for (int j = 0; j < sk->spins; j++)
        twice -= mx_sk_spin(replicas, replica, j) * ((int64_t)fields[j] + sk->field);
    return twice / 2;
}

static void *open_engine(mx_sk_replicas *replicas, mx_pool *pool) {
    const mx_sk *sk = replicas->sk;
    const mx_sk_parameters *parameters = sk->parameters;
    bool uniform = parameters->proposal == MX_PROPOSE_UNIFORM;
    if (parameters->sampler.kernel == MX_HOPS_LP || (uniform && sk->spins > MX_SK_TABLED_SPINS))
        return NULL;
    size_t size = (size_t)parameters->sampler.candidates + 1, count = (size_t)replicas->count;
    engine *e = mx_new(pool, engine, 1);
    *e = (engine){replicas,
                  mx_sk_block_span(parameters),
                  (int)size,
                  .fields = mx_new(pool, int32_t, count * sk->pitch),
                  .energies = uniform ? mx_sk_all_energies(sk, pool) : NULL,
                  .streams = mx_new(pool, mx_pcg_lanes, count / MX_LANES + 1),
                  .sites = mx_new(pool, mx_i32s, size),
                  .signs = mx_new(pool, mx_i32s, size),
                  .costs = mx_new(pool, mx_i32s, size),
                  .bonds = mx_new(pool, mx_i32s, size),
                  .changes = mx_new(pool, mx_reals, size),
                  .log_weights = mx_new(pool, mx_reals, size)};
    for (int r = 0; r < replicas->count; r++) {
        replicas->energy[r] = find_fields(replicas, r, e->fields + r * sk->pitch);
        if (r % MX_LANES == 0)
            e->streams[r / MX_LANES] = mx_pcg_across(replicas->streams + r, replicas->count - r);
    }
    return e;
}

const mx_sk_engine MX_ISA_NAME(mx_sk_block_lanes) = {open_engine, advance, sync_streams};
