/* The kernels, with a block in each lane. */
#include "samplers/rough.h"

/* The place at which the row's running sum first passes `uniform`. */
MX_INLINE mask search(const reals *row, int size, reals uniform, mask *unsure) {
    mask place = {0};
    reals nearest = zero + 1, left = uniform;
    EACH for (int p = 0; p < size - 1; p++) {
        left -= row[p];
        place -= (mask)(left >= 0);
        nearest = mx_smaller(nearest, (reals)((mask)left & INT64_MAX));
    }
    *unsure |= (mask)(nearest < MARGIN);
    return place;
}

/* HOMS for a `share` of the steps, and HOBS for the rest. */
MX_INLINE mask pick_unsorted(const reals *depth, int size, double share, reals uniform, reals *row,
                             mask *unsure) {
    reals total = zero, least = zero + 1;
    EACH for (int m = 0; m < size; m++) {
        row[m] = rough_exp(depth[m]);
        total += row[m];
        least = mx_smaller(least, row[m]);
    }
    reals homs = share / (total - least), scale = homs + (1 - share) / total;
    EACH for (int m = 0; m < size; m++) row[m] *= scale;
    row[0] -= homs * least;
    return search(row, size, uniform, unsure);
}

/* A block from the heaviest down. The current member is the first of the `own` tied places. */
typedef struct {
    reals depth[MX_MAX_BLOCK], weight[MX_MAX_BLOCK];
    reals own_depth, own_weight, own, total;
} ranking;

MX_INLINE void rank(ranking *r, const reals *depth, int size) {
    EACH for (int i = 0; i < size; i++) {
        reals carried = depth[i];
        EACH for (int p = 0; p < i; p++) {
            reals held = r->depth[p];
            r->depth[p] = mx_larger(held, carried);
            carried = mx_smaller(held, carried);
        }
        r->depth[i] = carried;
    }
    r->own_depth = depth[0];
    r->own_weight = rough_exp(depth[0]);
    r->own = r->total = zero;
    EACH for (int p = 0; p < size; p++) {
        r->weight[p] = rough_exp(r->depth[p]);
        r->total += r->weight[p];
        r->own += where((mask)(r->depth[p] == depth[0]), zero + 1);
    }
}

/* These two give the flows from the current class to each place; see hops.c and zdnam.c. */
MX_INLINE void hops_flows(const ranking *r, int size, reals *flows) {
    reals lighter = zero, mass = r->own * r->own_weight, heavier = zero, covered = zero;
    EACH for (int p = 1; p < size; p++) lighter +=
        where((mask)(r->depth[p] < r->own_depth), r->weight[p]);
    EACH for (int p = 0; p < size; p++) {
        heavier += r->weight[p];
        reals reached = mx_smaller(mx_larger(heavier - lighter, zero), mass);
        flows[p] = reached - covered;
        covered = reached;
    }
}

MX_INLINE void zdnam_flows(const ranking *r, int size, reals *flows, mask *unsure) {
    const reals *w = r->weight;
    flows[size - 1] = zero; /* until its turn, flows[p] is the weight after p */
    EACH for (int p = size - 1; p > 0; p--) flows[p - 1] = flows[p] + w[p];
    reals left = zero + 1, handed = zero, inflow = zero, own_entries = zero, own_later = r->own;
    EACH for (int p = 0; p < size - 1; p++) {
        mask own = (mask)(r->depth[p] == r->own_depth);
        reals lead = w[p] - w[p + 1], rest = flows[p + 1];
        mask closes = (mask)(w[p + 1] >= rest) | (mask)(lead >= rest);
        /* A slight lead over a slight rest magnifies the weights' errors. */
        *unsure |= (mask)(r->depth[p] > r->depth[p + 1]) & (mask)(left > 0) &
                   (mask)(lead < 2 * rest + 1e-8 * w[p]) & (mask)(rest < 0.01 * w[p]);
        reals part = mx_smaller(mx_select(closes, rest + lead, w[p]) /
                                    mx_select(closes, 2 * rest + 1e-300, flows[p]),
                                zero + 1);
        reals entry = handed + left * part;
        left -= left * part;
        handed = where(closes, left);
        left -= handed;
        reals extra = handed * (w[p + 1] - rest);
        own_later -= where(own, zero + 1);
        flows[p] = inflow + own_entries * w[p] + entry * own_later * r->own_weight +
                   where((mask)(r->depth[p + 1] == r->own_depth), extra);
        if (p == 0)
            flows[p] += where(own, mx_larger(lead - rest, zero));
        own_entries += where(own, entry);
        inflow = where(own, extra);
    }
    flows[size - 1] = inflow + own_entries * w[size - 1];
}

/* Shares what each class receives equally among its places, leaving out the current one. */
MX_INLINE void level_ties(const ranking *r, int size, reals *flows, reals *counts) {
    counts[0] = zero + 1;
    EACH for (int p = 1; p < size; p++) {
        mask tied = (mask)(r->depth[p] == r->depth[p - 1]);
        flows[p] += where(tied, flows[p - 1]);
        counts[p] = 1 + where(tied, counts[p - 1]);
    }
    reals each = zero;
    EACH for (int p = size - 1; p >= 0; p--) {
        mask last = p == size - 1 ? ~(mask){0} : (mask)(r->depth[p] != r->depth[p + 1]);
        mask shared = (mask)(r->depth[p] == r->own_depth) & (mask)(r->own > 1);
        each = mx_select(last, flows[p] / (counts[p] - where(shared & last, zero + 1)), each);
        flows[p] = where(~(shared & (mask)(counts[p] == 1)), each);
    }
}

MX_INLINE bool any(mask holds) {
    return mx_less_bits((mx_i32s)holds, (mx_i32s){0}) != 0;
}

/* The member at a place, equal members being in their own order. */
MX_INLINE mask member_at(const ranking *r, const reals *depth, int size, mask place) {
    reals wanted = zero;
    EACH for (int p = 0; p < size; p++) wanted = mx_select(place == p, r->depth[p], wanted);
    mask passed = {0}, member = {0};
    EACH for (int m = 0; m < size; m++) passed -= (mask)(depth[m] > wanted);
    EACH for (int m = 0; m < size - 1; m++) {
        passed -= (mask)(depth[m] == wanted);
        member -= passed <= place;
    }
    return member;
}

MX_INLINE mask pick_sorted(const reals *depth, int size, const mx_sampler *sampler, reals uniform,
                           reals *row, mask *unsure) {
    ranking r;
    rank(&r, depth, size);
    if (sampler->kernel == MX_HOPS)
        hops_flows(&r, size, row);
    else
        zdnam_flows(&r, size, row, unsure);
    reals closest = zero + 1;
    EACH for (int p = 1; p < size; p++) closest = mx_smaller(closest, r.depth[p - 1] - r.depth[p]);
    if (any((mask)(closest <= MX_TIE))) {
        reals counts[MX_MAX_BLOCK];
        level_ties(&r, size, row, counts);
        EACH for (int p = 1; p < size; p++) {
            reals gap = r.depth[p - 1] - r.depth[p];
            *unsure |= (mask)(gap > 0) & (mask)(gap <= MX_TIE);
        }
    }
    reals scale = (1 - sampler->heat_bath) / (r.own * r.own_weight);
    reals bath = sampler->heat_bath / r.total;
    EACH for (int p = 0; p < size; p++) row[p] = scale * row[p] + bath * r.weight[p];
    return member_at(&r, depth, size, search(row, size, uniform, unsure));
}

/* The members picked in one half of the lanes, or -1 where unsure. */
MX_INLINE mask pick_half(const mx_sampler *sampler, const mx_reals *log_weights, int size, int half,
                         reals uniform) {
    reals top = log_weights[0].halves[half], depth[MX_MAX_BLOCK], row[MX_MAX_BLOCK];
    EACH for (int m = 1; m < size; m++) top = mx_larger(top, log_weights[m].halves[half]);
    EACH for (int m = 0; m < size; m++) depth[m] =
        mx_larger(log_weights[m].halves[half] - top, zero - MX_DEEPEST);
    mask unsure = {0};
    mask member =
        sampler->kernel < MX_HOPS
            ? pick_unsorted(depth, size, mx_metropolis_share(sampler), uniform, row, &unsure)
            : pick_sorted(depth, size, sampler, uniform, row, &unsure);
    return member | unsure;
}

static mask pick_sized(const mx_sampler *sampler, const mx_reals *log_weights, int size, int half,
                       reals uniform) {
    switch (size) {
    case 4:
        return pick_half(sampler, log_weights, 4, half, uniform);
    case 8:
        return pick_half(sampler, log_weights, 8, half, uniform);
    default:
        return pick_half(sampler, log_weights, size, half, uniform);
    }
}

static int pick_lane(const mx_sampler *sampler, const mx_reals *log_weights, int lane,
                     uint32_t draw) {
    double block[MX_MAX_BLOCK];
    for (int m = 0; m <= sampler->candidates; m++)
        block[m] = log_weights[m].lanes[lane];
    return MX_ISA_NAME(mx_pick_alone)(sampler, block, (draw + 0.5) * 0x1p-32);
}

mx_i32s MX_ISA_NAME(mx_pick_lanes)(const mx_sampler *sampler, const mx_reals *log_weights,
                                   mx_pcg_lanes *streams, int count) {
    int size = (int)sampler->candidates + 1;
    mx_u32s draws = mx_pcg_lanes_next(streams);
    mx_i32s centred = (mx_i32s)(draws ^ 1u << 31), members = {0}, lane;
    for (int half = 0; half < 2 && half * MX_HALF < count; half++) {
        reals uniform = (mx_widen(centred, half) + (0x1p31 + 0.5)) * 0x1p-32;
        int used = count - half * MX_HALF;
        /* Sorting in lanes takes size^2 operations, however few of them are used. */
        bool worthwhile =
            !mx_better_alone(sampler, used) && (sampler->kernel < MX_HOPS || size <= 128 * used);
        mask picked =
            worthwhile ? pick_sized(sampler, log_weights, size, half, uniform) : ~(mask){0};
        ((mx_half_i32s *)&members)[half] = __builtin_convertvector(picked, mx_half_i32s);
    }
    for (int l = 0; l < MX_LANES; l++)
        lane[l] = l;
    members &= lane < count;
    for (uint32_t unsure = mx_less_bits(members, (mx_i32s){0}); unsure; unsure &= unsure - 1) {
        int l = __builtin_ctz(unsure);
        members[l] = pick_lane(sampler, log_weights, l, draws[l]);
    }
    return members;
}
