/* The kernels for a single block, with a member in each lane. */
#include "base/portable.h"
#include "samplers/rough.h"
#include "samplers/zdnam.h"

enum { UNSURE = -1, MOST_COMPARED = 160 * MX_HALF };

typedef union {
    reals vectors[MX_MAX_BLOCK / MX_HALF];
    double members[MX_MAX_BLOCK];
} column;

/* Spare lanes are lighter than any member, and tie with none. */
typedef struct {
    bool linear;
    int size, vectors;
    const double *key, *weight;
    const reals *keys; /* the same, in lanes */
} block;

MX_INLINE block weigh(bool linear, const double *given, int size, column *key, column *weight) {
    double top = given[0];
    EACH for (int m = 1; m < size; m++) top = MX_MAX(top, given[m]);
    int vectors = (size + MX_HALF - 1) / MX_HALF;
    for (int v = 0; v == 0 || v < vectors; v++) {
        reals some, members;
        MX_UNROLL for (int l = 0; l < MX_HALF; l++) {
            some[l] = given[MX_MIN(v * MX_HALF + l, size - 1)];
            members[l] = l;
        }
        reals keys = linear ? some : mx_larger(some - top, zero - MX_DEEPEST);
        mask used = (mask)(members < (double)(size - v * MX_HALF));
        key->vectors[v] = mx_select(used, keys, zero - 700);
        weight->vectors[v] = weight_of(linear, keys);
    }
    return (block){
        linear,      size, vectors, linear ? given : key->members, linear ? given : weight->members,
        key->vectors};
}

MX_INLINE double total_of(const block *b) {
    double total = 0;
    EACH for (int m = 0; m < b->size; m++) total += b->weight[m];
    return total;
}

/* The place p for which sums[p] <= target < sums[p + 1]. */
MX_INLINE int search(const double *sums, int size, double target) {
    int place = 0;
    EACH for (int p = 1; p < size; p++) place += sums[p] <= target;
    return place;
}

/* HOMS for a `share` of the steps, and HOBS for the rest. */
MX_INLINE int pick_unsorted(const block *b, double share, double uniform) {
    double sums[MX_MAX_BLOCK + 1], total = sums[0] = 0, least = 1;
    EACH for (int m = 0; m < b->size; m++) {
        sums[m + 1] = total += b->weight[m];
        least = MX_MIN(least, b->weight[m]);
    }
    double target = uniform * total;
    if (share > 0)
        target = uniform * (total - least) + share * least;
    if (share > 0 && share < 1)
        target *= total / (total - (1 - share) * least);
    int member = search(sums, b->size, target);
    double room = MX_MIN(target - sums[member], sums[member + 1] - target);
    return __builtin_expect(room < MARGIN * total, 0) ? UNSURE : member;
}

/* The member whose turn it is among the `ties` with this key, leaving out the current one, when
   the uniform number is `into` the `width` that they have in the row. */
static int pick_tied(const double *keys, int size, double key, int ties, double into,
                     double width) {
    int first = key == keys[0];
    double place = into / width * (ties - first);
    if (fabs(place - (int)(place + 0.5)) * width < 2 * MARGIN * ties)
        return UNSURE;
    int passed = 0, member = first;
    for (int m = first; m < size; m++) {
        passed += keys[m] == key;
        member += passed <= (int)place;
    }
    return member;
}

MX_INLINE uint32_t two_bits_each(mask holds) {
    return mx_less_bits((mx_i32s)holds, (mx_i32s){0});
}

/* How many members have this key; UNSURE if another nearly has it. */
MX_INLINE int ties_with(const block *b, double key) {
    int ties = 0;
    mask near = {0};
    for (int v = 0; v < b->vectors; v++) {
        mask same = (mask)(b->keys[v] == key);
        ties += __builtin_popcount(two_bits_each(same));
        near |= ~same & (mask)(magnitude(b->keys[v] - key) <= TIE_WIDTH(b->linear, key));
    }
    return mx_any(near) ? UNSURE : ties / 2;
}

/* The share of a row of HOPS that goes to the heaviest members, which weigh `heavier` together. */
typedef struct {
    reals lighter, own, hops, bath;
} running_sum;

MX_INLINE reals sum_to(const running_sum *sum, reals heavier) {
    return mx_smaller(mx_larger(heavier - sum->lighter, zero), sum->own) * sum->hops +
           heavier * sum->bath;
}

/* No sort: each lane adds up the weights that are heavier than its own. */
MX_INLINE int pick_hops(const block *b, double heat_bath, double uniform) {
    const double *key = b->key, *w = b->weight;
    running_sum sum = {.own = zero + w[0]};
    EACH for (int m = 1; m < b->size; m++) {
        sum.lighter += where((mask)(key[m] - zero < key[0]), w[m] - zero);
        sum.own += where((mask)(key[m] - zero == key[0]), w[m] - zero);
    }
    sum.hops = (1 - heat_bath) / sum.own[0] - zero;
    sum.bath = (heat_bath > 0 ? heat_bath / total_of(b) : 0) - zero;
    column before, after;
    int member = UNSURE;
    for (int v = b->vectors - 1; v >= 0; v--) {
        reals heavier = zero, as_heavy = zero;
        EACH for (int m = 0; m < b->size; m++) {
            heavier += where((mask)(key[m] > b->keys[v]), w[m] - zero);
            as_heavy += where((mask)(key[m] >= b->keys[v]), w[m] - zero);
        }
        before.vectors[v] = sum_to(&sum, heavier);
        after.vectors[v] = sum_to(&sum, as_heavy);
        uint32_t bits = two_bits_each((mask)(before.vectors[v] < uniform - MARGIN) &
                                      (mask)(after.vectors[v] > uniform + MARGIN));
        int found = v * MX_HALF + __builtin_ctz(bits | 1u << 31) / 2;
        member += (found - member) & -(bits != 0);
    }
    if (member == UNSURE || ties_with(b, key[0]) == UNSURE)
        return UNSURE;
    int ties = ties_with(b, key[member]);
    if (__builtin_expect(ties == 1, 1))
        return member;
    if (ties == UNSURE || (heat_bath > 0 && key[member] == key[0]))
        return UNSURE;
    double start = before.members[member];
    return pick_tied(key, b->size, key[member], ties, uniform - start,
                     after.members[member] - start);
}

/* Lists the members from the heaviest down. The first of a tie stands for the others too. */
MX_INLINE void sort(const block *b, int *order) {
    mx_i32s places[MX_MAX_BLOCK / MX_HALF]; /* each twice over */
    for (int v = 0; v < b->vectors; v++) {
        mx_i32s heavier = {0};
        EACH for (int m = 0; m < b->size; m++) heavier -= (mx_i32s)(b->key[m] > b->keys[v]);
        places[v] = heavier;
    }
    EACH for (int p = 0; p < b->size; p++) order[p] = -1;
    EACH for (int m = b->size - 1; m >= 0; m--) order[((int32_t *)places)[2 * m]] = m;
    EACH for (int p = 1; p < b->size; p++) order[p] = order[p] < 0 ? order[p - 1] : order[p];
}

/* The running sums of the flows out of the `ties` places from `own` on; see zdnam.c. */
MX_INLINE void zdnam_sums(const double *w, int size, int own, int ties, double *sums) {
    mx_zdnam_flows f;
    mx_zdnam_find_flows(w, size, &f);
    double flows[MX_MAX_BLOCK], own_entries = 0;
    EACH for (int p = 0; p < size; p++) {
        int later = MX_MIN(MX_MAX(own + ties - 1 - p, 0), ties);
        flows[p] = own_entries * w[p] + f.entry[p] * later * w[own];
        own_entries += f.entry[p] * ((unsigned)(p - own) < (unsigned)ties);
    }
    flows[0] += f.kept * (own == 0);
    flows[f.closer] += f.extra * ((unsigned)(f.closer + 1 - own) < (unsigned)ties);
    flows[f.closer + 1] += f.extra * ((unsigned)(f.closer - own) < (unsigned)ties);
    sums[0] = 0;
    EACH for (int p = 0; p < size; p++) sums[p + 1] = sums[p] + flows[p];
}

MX_INLINE int pick_zdnam(const block *b, double heat_bath, double uniform) {
    int order[MX_MAX_BLOCK], size = b->size, own = 0, own_ties = 0;
    double w[MX_MAX_BLOCK], sums[MX_MAX_BLOCK + 1];
    sort(b, order);
    bool unsure = false;
    EACH for (int p = 0; p < size; p++) {
        w[p] = b->weight[order[p]];
        own += b->key[p] > b->key[0];
        own_ties += order[p] == 0;
    }
    EACH for (int p = 0; p < size - 1; p++) {
        double key = b->key[order[p]], gap = key - b->key[order[p + 1]];
        /* A slight lead over a slight rest magnifies the weights' errors. */
        bool delicate = p + 2 < size && __builtin_expect(w[p + 2] < 0.01 * w[p], 0) &&
                        w[p] - w[p + 1] < 2 * size * w[p + 2] + 1e-8 * w[p];
        if (__builtin_expect(delicate || gap <= TIE_WIDTH(b->linear, key), 0))
            unsure |= gap > 0;
    }
    zdnam_sums(w, size, own, own_ties, sums);
    double scale = (1 - heat_bath) / (own_ties * b->weight[0]), heavier = 0;
    double bath = heat_bath > 0 ? heat_bath / total_of(b) : 0;
    EACH for (int p = 0; p < size; p++) sums[p + 1] =
        sums[p + 1] * scale + (heavier += w[p]) * bath;

    int first = search(sums, size, uniform), member = order[first], end = first + 1;
    while (first > 0 && order[first - 1] == member)
        first--;
    while (end < size && order[end] == member)
        end++;
    double into = uniform - sums[first], width = sums[end] - sums[first];
    if (unsure || into < MARGIN || width - into < MARGIN)
        return UNSURE;
    if (end - first == 1)
        return member;
    return heat_bath > 0 && member == 0
               ? UNSURE
               : pick_tied(b->key, size, b->key[member], end - first, into, width);
}

MX_INLINE int pick_roughly(const mx_sampler *sampler, bool linear, const double *given, int size,
                           double uniform) {
    column key, weight;
    if (sampler->kernel < MX_HOPS) {
        block b = linear ? (block){.size = size, .weight = given}
                         : weigh(linear, given, size, &key, &weight);
        return pick_unsorted(&b, mx_metropolis_share(sampler), uniform);
    }
    if (size > MOST_COMPARED)
        return UNSURE;
    block b = weigh(linear, given, size, &key, &weight);
    return sampler->kernel == MX_HOPS ? pick_hops(&b, sampler->heat_bath, uniform)
                                      : pick_zdnam(&b, sampler->heat_bath, uniform);
}

static __attribute__((noinline)) int pick_exactly(const mx_sampler *sampler, bool linear,
                                                  const double *given, int size, double uniform) {
    double log_weights[MX_MAX_BLOCK];
    for (int m = 0; m < size; m++)
        log_weights[m] = linear ? mx_log(given[m]) : given[m];
    return mx_block_pick(sampler, log_weights, size, 0, uniform, &(uint64_t){0});
}

MX_INLINE int pick(const mx_sampler *sampler, bool linear, const double *given, double uniform) {
    int size = (int)sampler->candidates + 1;
    int member = size == 4   ? pick_roughly(sampler, linear, given, 4, uniform)
                 : size == 8 ? pick_roughly(sampler, linear, given, 8, uniform)
                             : pick_roughly(sampler, linear, given, size, uniform);
    return member != UNSURE ? member : pick_exactly(sampler, linear, given, size, uniform);
}

int MX_ISA_NAME(mx_pick_alone)(const mx_sampler *sampler, const double *log_weights,
                               double uniform) {
    return pick(sampler, false, log_weights, uniform);
}

int MX_ISA_NAME(mx_pick_weighed_alone)(const mx_sampler *sampler, const double *weights,
                                       double uniform) {
    return pick(sampler, true, weights, uniform);
}
