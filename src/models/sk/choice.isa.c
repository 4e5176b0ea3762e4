/* Chooses an engine from rough costs, in cycles for a step of one replica, that were fitted to
   timings. A poor choice costs time and changes no result. */
#include "base/lanes.h"
#include "models/sk/block.h"
#include "models/sk/couplings.h"
#include "models/sk/kernel.h"

/* The share of steps that flip: a fit to Metropolis's rule on Gaussian couplings. */
static double expected_acceptance(const mx_sk *sk) {
    double field = mx_sk_typical_field(sk->parameters), sum = 0;
    for (int rung = 0; rung < sk->rungs; rung++) {
        double x = sk->parameters->beta.values[rung] * field;
        sum += 1 / (1 + 2.2 * x * x);
    }
    return sum / sk->rungs;
}

static const mx_sk_engine *for_random_order(double spins, int count, double acceptance) {
    double narrowness = 16.0 / MX_LANES;
    double alone = 3 + 1.5 * narrowness + acceptance * (45 + spins / 9);
    double crowd =
        (2 + spins / 100) * narrowness + 60.0 / MX_MIN(count, 32) + acceptance * (6 + spins / 6);
    double in_turn =
        MX_LANES > 4 && count > 1 ? 7 + 24.0 / (count * count) + narrowness + spins / 8 : INFINITY;
    if (alone <= fmin(crowd, in_turn))
        return &MX_ISA_NAME(mx_sk_alone_engine);
    return crowd <= in_turn ? &MX_ISA_NAME(mx_sk_crowd_engine) : &MX_ISA_NAME(mx_sk_in_turn_engine);
}

static const mx_sk_engine *for_sequential_order(double spins, int count, double acceptance) {
    if (MX_LANES == 4)
        return &MX_ISA_NAME(mx_sk_sweep_engine);
    /* Both slow down as the couplings outgrow each cache. */
    double sweep = 4.5 + acceptance * (38 + spins / 6.5 * (1 + spins / 2500));
    double vectors = ceil((double)count / MX_LANES),
           per_vector = 32 + spins / (MX_LANES == 16 ? 7 : 5);
    double tables = ceil(vectors / 4) * spins * (0.2 + fmin(spins / 2000, 0.7));
    bool lookup = (vectors * per_vector + tables) / count < sweep;
    return lookup ? &MX_ISA_NAME(mx_sk_lookup_engine) : &MX_ISA_NAME(mx_sk_sweep_engine);
}

const mx_sk_engine *MX_ISA_NAME(mx_sk_fastest_engine)(const mx_sk *sk, int count) {
    if (mx_sk_moves_blocks(sk->parameters))
        return MX_ISA_NAME(mx_sk_block_engine)(sk, count);
    if (sk->parameters->order == MX_SK_RANDOM)
        return for_random_order(sk->spins, count, expected_acceptance(sk));
    return for_sequential_order(sk->spins, count, expected_acceptance(sk));
}
