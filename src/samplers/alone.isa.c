/* The kernels for a single block, with a member in each lane. */
#include "samplers/rough.h"

enum { UNSURE = -1, MOST_COMPARED = 24 * MX_HALF };

/* Spare lanes weigh next to nothing, and tie with no member. */
typedef struct {
    int size, vectors;
    union {
        reals vectors[MX_MAX_BLOCK / MX_HALF];
        double members[MX_MAX_BLOCK];
    } depth, weight;
    double total;
} block;

MX_INLINE void weigh(block *b, const double *log_weights, int size) {
    double top = log_weights[0], total = 0;
    for (int m = 1; m < size; m++)
        top = MX_MAX(top, log_weights[m]);
    b->size = size;
    b->vectors = (size + MX_HALF - 1) / MX_HALF;
    for (int v = 0; v < b->vectors; v++) {
        reals given;
        mask members;
        MX_UNROLL for (int l = 0; l < MX_HALF; l++) {
            given[l] = log_weights[MX_MIN(v * MX_HALF + l, size - 1)];
            members[l] = l;
        }
        reals depth = mx_larger(given - top, zero - MX_DEEPEST);
        b->depth.vectors[v] = mx_select(members + v * MX_HALF < size, depth, zero - 700);
        b->weight.vectors[v] = rough_exp(b->depth.vectors[v]);
    }
    for (int m = 0; m < size; m++)
        total += b->weight.members[m];
    b->total = total;
}

/* HOMS for a `share` of the steps, and HOBS for the rest. */
MX_INLINE int pick_unsorted(const block *b, double share, double uniform) {
    const double *w = b->weight.members;
    double least = 1, nearest = 1;
    for (int m = 0; m < b->size; m++)
        least = MX_MIN(least, w[m]);
    double homs = share / (b->total - least), scale = homs + (1 - share) / b->total;
    double left = uniform + homs * least;
    int member = 0;
    for (int m = 0; m < b->size - 1; m++) {
        // NOLINTNEXTLINE(clang-analyzer-core.*): every member has been filled in
        left -= scale * w[m];
        member += left >= 0;
        nearest = MX_MIN(nearest, fabs(left));
    }
    return nearest < MARGIN ? UNSURE : member;
}

/* The share of a row of HOPS that goes to the heaviest members, which weigh `heavier` together. */
typedef struct {
    double lighter, own, hops, bath;
} running_sum;

MX_INLINE reals sum_to(const running_sum *sum, reals heavier) {
    return mx_smaller(mx_larger(heavier - sum->lighter, zero), zero + sum->own) * sum->hops +
           heavier * sum->bath;
}

/* The member whose turn it is among the `ties` at `depth`, leaving out the current one. */
static int pick_tied(const block *b, double depth, int ties, double share, double margin) {
    int first = depth == b->depth.members[0];
    double place = share * (ties - first);
    if (fabs(place - rint(place)) < margin * ties)
        return UNSURE;
    int passed = 0, member = first;
    for (int m = first; m < b->size; m++) {
        passed += b->depth.members[m] == depth;
        member += passed <= (int)place;
    }
    return member;
}

/* No sort: each lane adds up the weights that are heavier than its own. */
MX_INLINE int pick_hops(const block *b, double heat_bath, double uniform) {
    const double *depth = b->depth.members, *w = b->weight.members;
    reals before[MX_MAX_BLOCK / MX_HALF], after[MX_MAX_BLOCK / MX_HALF];
    double lighter = 0, own = 0;
    for (int m = 0; m < b->size; m++) {
        lighter += where((mask)(zero + depth[m] < depth[0]), zero + w[m])[0];
        own += where((mask)(zero + depth[m] == depth[0]), zero + w[m])[0];
    }
    running_sum sum = {lighter, own, (1 - heat_bath) / own, heat_bath / b->total};
    int member = UNSURE;
    for (int v = b->vectors - 1; v >= 0; v--) {
        reals heavier = zero, as_heavy = zero;
        for (int m = 0; m < b->size; m++) {
            heavier += where((mask)(depth[m] > b->depth.vectors[v]), zero + w[m]);
            as_heavy += where((mask)(depth[m] >= b->depth.vectors[v]), zero + w[m]);
        }
        before[v] = sum_to(&sum, heavier);
        after[v] = sum_to(&sum, as_heavy);
        mask holds = (mask)(before[v] < uniform - MARGIN) & (mask)(after[v] > uniform + MARGIN);
        uint32_t bits = mx_less_bits((mx_i32s)holds, (mx_i32s){0});
        member = bits ? v * MX_HALF + __builtin_ctz(bits) / 2 : member;
    }
    if (member == UNSURE)
        return UNSURE;
    int ties = 0, near = 0;
    for (int m = 0; m < b->size; m++) {
        ties += depth[m] == depth[member];
        near += (depth[m] != depth[member]) & (fabs(depth[m] - depth[member]) <= MX_TIE);
        near += (depth[m] != depth[0]) & (fabs(depth[m] - depth[0]) <= MX_TIE);
    }
    if (near > 0 || ties == 1 || (heat_bath > 0 && depth[member] == depth[0]))
        return near == 0 && ties == 1 ? member : UNSURE;
    double start = before[member / MX_HALF][member % MX_HALF];
    double width = after[member / MX_HALF][member % MX_HALF] - start;
    return pick_tied(b, depth[member], ties, (uniform - start) / width, 2 * MARGIN / width);
}

int MX_ISA_NAME(mx_pick_alone)(const mx_sampler *sampler, const double *log_weights,
                               double uniform) {
    int size = (int)sampler->candidates + 1, member = UNSURE;
    block b;
    if (sampler->kernel < MX_HOPS) {
        weigh(&b, log_weights, size);
        member = pick_unsorted(&b, mx_metropolis_share(sampler), uniform);
    } else if (sampler->kernel == MX_HOPS && size <= MOST_COMPARED) {
        weigh(&b, log_weights, size);
        member = pick_hops(&b, sampler->heat_bath, uniform);
    }
    uint64_t fallbacks = 0;
    return member != UNSURE ? member
                            : mx_block_pick(sampler, log_weights, size, 0, uniform, &fallbacks);
}
