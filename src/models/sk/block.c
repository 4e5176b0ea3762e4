/* The scalar rule of the block moves, and the rows of their transition matrices. */
#include "models/sk/block.h"

#include "samplers/kernels.h"
#include "samplers/subsets.h"

/* A sub-cube or a star. Member 0 is the current state, and is the star's centre if `centre` is 0.
 */
typedef struct {
    bool star;
    int span, size, centre;
    int32_t sites[MX_MAX_BLOCK];
    double log_weights[MX_MAX_BLOCK];
} block;

static void shape(block *b, const mx_sk_parameters *parameters) {
    b->star = parameters->proposal == MX_PROPOSE_STAR;
    b->span = mx_sk_block_span(parameters);
    b->size = (int)parameters->sampler.candidates + 1;
    b->centre = 0;
}

/* Whether a member differs from the current state at sites[i]. */
static bool flips(const block *b, int member, int i) {
    return b->star ? member > 0 && (i + 1 == member || i + 1 == b->centre) : member >> i & 1;
}

static void take_in_turn(block *b, int spins, int64_t turn) {
    for (int i = 0; i < b->span; i++)
        b->sites[i] = (int32_t)((turn * b->span + i) % spins);
}

/* Flipping a set of spins costs the sum of their `cost`s and of the `bond`s between them. */
static int64_t cost(const mx_sk *sk, const int8_t *spins, int i) {
    return (int64_t)2 * spins[i] * mx_sk_local_field(sk, spins, i);
}

static int64_t bond(const mx_sk *sk, const int8_t *spins, int i, int j) {
    return (int64_t)-4 * spins[i] * spins[j] * mx_sk_row(sk, i)[j];
}

/* Fills the 2^span energies that follow energies[0], doubling their number with each spin. */
static void subcube_energies(const mx_sk *sk, const int8_t *spins, const int32_t *sites, int span,
                             int64_t *energies) {
    for (int i = 0; i < span; i++) {
        int64_t *flipped = energies + (1 << i);
        flipped[0] = cost(sk, spins, sites[i]);
        for (int j = 0; j < i; j++) {
            int64_t with_j = bond(sk, spins, sites[i], sites[j]);
            for (int others = 0; others < 1 << j; others++)
                flipped[(1 << j) + others] = flipped[others] + with_j;
        }
        for (int others = 0; others < 1 << i; others++)
            flipped[others] += energies[others];
    }
}

static void star_energies(const mx_sk *sk, const int8_t *spins, const block *b, int64_t *energies) {
    for (int i = 0; i < b->span; i++)
        energies[i + 1] = cost(sk, spins, b->sites[i]);
    for (int i = 0; i < b->span && b->centre > 0; i++)
        if (i + 1 != b->centre)
            energies[i + 1] +=
                energies[b->centre] + bond(sk, spins, b->sites[i], b->sites[b->centre - 1]);
}

/* Measured from the block's lowest energy, so that they do not depend on the current member. */
static void weigh(block *b, const mx_sk *sk, double beta, const int8_t *spins) {
    int64_t energies[MX_MAX_BLOCK], lowest = energies[0] = 0;
    if (b->star)
        star_energies(sk, spins, b, energies);
    else
        subcube_energies(sk, spins, b->sites, b->span, energies);
    for (int m = 1; m < b->size; m++)
        lowest = MX_MIN(lowest, energies[m]);
    for (int m = 0; m < b->size; m++)
        b->log_weights[m] = (double)(lowest - energies[m]) * (beta * sk->unit);
}

static bool step_spins(const mx_sk *sk, double beta, int8_t *spins, mx_pcg *stream, int64_t turn,
                       uint64_t *fallbacks) {
    block b;
    shape(&b, sk->parameters);
    if (sk->parameters->order == MX_SK_SEQUENTIAL)
        take_in_turn(&b, sk->spins, turn);
    else
        mx_subset_draw(stream, sk->spins, b.span, b.sites);
    if (b.star)
        b.centre = (int)mx_pcg_below(stream, (uint32_t)b.size);
    weigh(&b, sk, beta, spins);
    int member = mx_block_pick(&sk->parameters->sampler, b.log_weights, b.size, 0,
                               mx_pcg_uniform(stream), fallbacks);
    for (int i = 0; i < b.span; i++)
        if (flips(&b, member, i))
            spins[b.sites[i]] = (int8_t)-spins[b.sites[i]];
    return member != 0;
}

static void set_spins(const mx_sk *sk, int64_t state, int8_t *spins) {
    for (int j = 0; j < sk->spins; j++)
        spins[j] = state >> j & 1 ? -1 : 1;
}

static bool step_uniform(const mx_sk *sk, double beta, int8_t *spins, mx_pcg *stream,
                         uint64_t *fallbacks) {
    const mx_sampler *sampler = &sk->parameters->sampler;
    int size = (int)sampler->candidates + 1;
    int32_t states[MX_MAX_BLOCK];
    double log_weights[MX_MAX_BLOCK];
    states[0] = 0;
    for (int j = 0; j < sk->spins; j++)
        states[0] |= (spins[j] < 0) << j;
    mx_uniform_draw(sampler, stream, 1 << sk->spins, states);
    for (int m = 0; m < size; m++) {
        set_spins(sk, states[m], spins);
        log_weights[m] = (double)-mx_sk_energy(sk, spins) * (beta * sk->unit);
    }
    int member = mx_block_pick(sampler, log_weights, size, 0, mx_pcg_uniform(stream), fallbacks);
    set_spins(sk, states[member], spins);
    return member != 0;
}

int64_t mx_sk_block_update(const mx_sk *sk, double beta, int8_t *spins, mx_pcg *stream,
                           int64_t steps, uint64_t *fallbacks) {
    int64_t moves = 0, sweep = mx_sk_block_sweep(sk->parameters);
    for (int64_t t = 0; t < steps; t++)
        moves += sk->parameters->proposal == MX_PROPOSE_UNIFORM
                     ? step_uniform(sk, beta, spins, stream, fallbacks)
                     : step_spins(sk, beta, spins, stream, t % sweep, fallbacks);
    return moves;
}

/* A state's number has fewer bits than this. */
enum { LISTED_SPINS = 64 };

int64_t *mx_sk_all_energies(const mx_sk *sk, mx_pool *pool) {
    int8_t up[LISTED_SPINS] = {0};
    int32_t sites[LISTED_SPINS];
    int64_t *energies = mx_new(pool, int64_t, (size_t)1 << sk->spins);
    set_spins(sk, 0, up);
    mx_subset_first(sk->spins, sites);
    energies[0] = mx_sk_energy(sk, up);
    subcube_energies(sk, up, sites, sk->spins, energies);
    return energies;
}

int mx_sk_block_factors(const mx_sk_parameters *parameters) {
    return parameters->order == MX_SK_SEQUENTIAL ? (int)mx_sk_block_sweep(parameters) : 1;
}

/* The blocks that one step chooses among. */
static double blocks(const mx_sk_parameters *parameters) {
    double spins = (double)parameters->spins, size = (double)parameters->sampler.candidates + 1;
    if (parameters->proposal == MX_PROPOSE_UNIFORM)
        return mx_subsets(exp2(spins) - 1, parameters->sampler.candidates);
    bool in_turn = parameters->order == MX_SK_SEQUENTIAL;
    return (in_turn ? 1 : mx_subsets(spins, mx_sk_block_span(parameters))) *
           (parameters->proposal == MX_PROPOSE_STAR ? size : 1);
}

int64_t mx_sk_block_widest(const mx_sk_parameters *parameters) {
    return mx_row_extent(&parameters->sampler, blocks(parameters));
}

static int64_t uniform_row(const mx_sk *sk, int64_t state, int64_t *targets,
                           double *probabilities) {
    mx_pool pool = {0};
    int32_t states = 1 << sk->spins;
    const int64_t *energies = mx_sk_all_energies(sk, &pool);
    double *log_weights = mx_new(&pool, double, (size_t)states);
    for (int32_t s = 0; s < states; s++)
        log_weights[s] = (double)-energies[s] * (sk->parameters->beta.values[0] * sk->unit);
    mx_uniform_row(&sk->parameters->sampler, log_weights, states, state, targets, probabilities);
    mx_pool_free(&pool);
    return states;
}

static void list_targets(const block *b, int64_t state, int64_t *targets) {
    for (int m = 0; m < b->size; m++) {
        targets[m] = state;
        for (int i = 0; i < b->span; i++)
            targets[m] ^= (int64_t)flips(b, m, i) << b->sites[i];
    }
}

int64_t mx_sk_block_row(const mx_sk *sk, int factor, int64_t state, int64_t *targets,
                        double *probabilities) {
    const mx_sk_parameters *parameters = sk->parameters;
    if (parameters->proposal == MX_PROPOSE_UNIFORM)
        return uniform_row(sk, state, targets, probabilities);
    int8_t spins[LISTED_SPINS] = {0};
    set_spins(sk, state, spins);
    block b;
    shape(&b, parameters);
    take_in_turn(&b, sk->spins, factor); /* with factor 0, also the first subset */
    int64_t count = 0;
    do {
        for (b.centre = 0; b.centre < (b.star ? b.size : 1); b.centre++, count += b.size) {
            weigh(&b, sk, parameters->beta.values[0], spins);
            mx_block_row(&parameters->sampler, b.log_weights, b.size, 0, probabilities + count);
            list_targets(&b, state, targets + count);
        }
    } while (parameters->order == MX_SK_RANDOM && mx_subset_next(sk->spins, b.span, b.sites));
    for (int64_t k = 0; k < count; k++)
        probabilities[k] *= (double)b.size / (double)count;
    return count;
}
