/* The rule of orbit.c with a chain in each lane. Branches become selections, and a turn that is not
   wanted becomes a turn by zero. Two vectors step together, which hides each other's latency. */
#include "models/geodesic/geodesic.h"

#include "base/lanes_math.h"
#include "base/lanes_pcg.h"
#include "models/batch.h"
#include "partitions/labels_lanes.h"

enum { BLOCK = 32, OBSERVABLES = MX_GEODESIC_COARSE_CELL + 1 };

typedef struct {
    mx_f64s p, q;
} ends;

typedef struct {
    mx_f64s forward, backward, stretch;
    mx_i64s side;
} geodesics;

/* MX_LANES chains. As in mx_pcg_lanes, chain l is lane l / 2 of half l % 2. */
typedef struct {
    geodesics half[2];
    mx_pcg_lanes streams;
} group;

typedef struct {
    const mx_geodesic *flow;
    mx_chains *chains;
    group *groups;
} geodesic_work;

MX_INLINE ends turned(ends e, mx_f64s turn) {
    return (ends){e.p + turn * e.q, e.q - turn * e.p};
}

MX_INLINE mx_f64s only_if(mx_i64s mask, double value) {
    return (mx_f64s)(mask & (mx_i64s)mx_spread(value));
}

/* For sides from -N to 2N - 1. */
MX_INLINE mx_i64s wrapped(const mx_geodesic *flow, mx_i64s side) {
    return side + ((side < 0) & flow->sides) - ((side >= flow->sides) & flow->sides);
}

/* Leaves by `side` or the one before it, given the ends in the frame of `side`. */
MX_INLINE geodesics leave(const mx_geodesic *flow, geodesics now, ends x, ends y, mx_i64s side,
                          mx_u64s draws, bool timed) {
    double tau = flow->tau;
    mx_i64s before =
        tau * tau * (x.p * y.p) + flow->vertex * (x.q * y.p + x.p * y.q) + x.q * y.q < 0;
    mx_f64s back = only_if(before, -flow->side_turn);
    x = turned(x, back), y = turned(y, back);
    mx_f64s reach = tau * x.p, inverse = 1 / (reach * y.q);
    geodesics next = {.side = wrapped(flow, side + before), .stretch = now.stretch};
    next.forward = x.q * y.q * inverse + (mx_whole_to_real(draws) - 0x1p31) * MX_GEODESIC_REFILL;
    next.backward = tau * y.p * reach * inverse;
    if (timed)
        next.stretch =
            y.q * y.q * (1 - next.backward * next.backward) * (1 - now.forward * now.forward) /
            (reach * reach * (1 - next.forward * next.forward) * (1 - now.backward * now.backward));
    return next;
}

/* Only the last crossing before a draw or a save needs to be `timed`. */
MX_INLINE void cross(const mx_geodesic *flow, group *chains, bool timed) {
    ends x[2], y[2];
    mx_i64s side[2];
    MX_UNROLL for (int h = 0; h < 2; h++) {
        const geodesics *now = &chains->half[h];
        x[h] = turned((ends){mx_spread(flow->tau), now->forward}, mx_spread(-flow->tau));
        y[h] = turned((ends){flow->tau * now->backward, mx_spread(1)}, mx_spread(-flow->tau));
        side[h] = wrapped(flow, (-(now->side & 1) & flow->sides / 2) - now->side) -
                  ((int64_t)1 << (flow->halvings - 1));
    }
    for (int level = flow->halvings - 1; level >= 0; level--) {
        mx_f64s size = mx_spread(flow->halving_turns[level]);
        MX_UNROLL for (int h = 0; h < 2; h++) {
            mx_i64s ahead = x[h].q >= 0;
            mx_f64s turn = mx_select(ahead, size, -size);
            x[h] = turned(x[h], turn), y[h] = turned(y[h], turn);
            side[h] += ahead & ((int64_t)1 << level);
        }
    }
    mx_u64s draws = (mx_u64s)mx_pcg_lanes_next(&chains->streams);
    mx_f64s last = mx_spread(flow->last_turn);
    MX_UNROLL for (int h = 0; h < 2; h++) {
        chains->half[h] = leave(flow, chains->half[h], turned(x[h], last), turned(y[h], last),
                                side[h], draws >> 32 * h & UINT32_MAX, timed);
    }
}

MX_INLINE void make_steps(const mx_geodesic *flow, group *chains, int64_t steps) {
    for (; steps > 1; steps--)
        cross(flow, chains, false);
    if (steps)
        cross(flow, chains, true);
}

MX_INLINE mx_labelled cells_of(const mx_geodesic *flow, geodesics now) {
    double tau = flow->tau;
    ends x = {mx_spread(1), tau * now.forward}, y = {now.backward, mx_spread(tau)};
    mx_i64s ahead = x.q >= flow->inner;
    x = turned(x, only_if(ahead, flow->side_turn)), y = turned(y, only_if(ahead, flow->side_turn));
    mx_i64s clips = (y.q - tau * y.p) * (y.q - flow->y_from * y.p) < 0;
    ends image = turned((ends){flow->vertex * x.p - x.q, tau * tau * x.p - flow->vertex * x.q},
                        mx_spread(flow->side_turn));
    mx_i64s further = image.q >= flow->inner * image.p;
    image = turned(image, only_if(further, flow->side_turn));
    mx_i64s side = now.side - ahead + (clips & (flow->sides / 2 + 1 - further));
    return mx_label_lanes(&flow->labels,
                          mx_select(clips, image.q, x.q) / mx_select(clips, image.p, x.p),
                          wrapped(flow, side));
}

/* One draw of a group, by observable and half. */
typedef mx_f64s measured[OBSERVABLES][2];

MX_INLINE void measure(const mx_geodesic *flow, const group *chains, measured values) {
    MX_UNROLL for (int h = 0; h < 2; h++) {
        const geodesics *now = &chains->half[h];
        mx_f64s squared = now->forward * now->forward;
        double tau_squared = flow->tau * flow->tau;
        mx_labelled found = cells_of(flow, *now);
        values[MX_GEODESIC_FLIGHT][h] = 0.5 * mx_log_lanes(now->stretch);
        values[MX_GEODESIC_ENERGY][h] = found.energy;
        values[MX_GEODESIC_EXPANSION][h] =
            mx_log_lanes((1 + tau_squared * squared) / (tau_squared + squared));
        values[MX_GEODESIC_CELL][h] = found.cell;
        values[MX_GEODESIC_COARSE_CELL][h] = found.coarse_cell;
    }
}

static void advance(void *opened, int64_t steps) {
    const geodesic_work *work = opened;
    for (int first = 0; first < work->chains->count; first += MX_LANES) {
        group chains = work->groups[first / MX_LANES];
        make_steps(work->flow, &chains, steps);
        work->groups[first / MX_LANES] = chains;
    }
}

static void copy_out(const geodesic_work *work, int first, measured *block, int draws,
                     double *values, size_t pitch) {
    int count = work->chains->count, observables = OBSERVABLES - !work->flow->labels.refined;
    for (int o = 0; o < observables; o++)
        for (int l = 0; l < MX_LANES && first + l < count; l++) {
            double *row = values + ((size_t)o * count + first + l) * pitch;
            const double *lane = (const double *)&block[0][o][l % 2] + l / 2;
            _Pragma("GCC unroll 8") for (int draw = 0; draw < draws; draw++) {
                row[draw] = lane[draw * (sizeof(measured) / sizeof(double))];
            }
        }
}

static void draw(void *opened, int64_t stride, int64_t draws, double *values, size_t pitch) {
    const geodesic_work *work = opened;
    const mx_geodesic flow = *work->flow; /* a copy, which no store can change */
    measured block[BLOCK];
    for (int first = 0; first < work->chains->count; first += MX_LANES) {
        group chains = work->groups[first / MX_LANES];
        for (int64_t done = 0; done < draws; done += BLOCK) {
            int count = (int)MX_MIN(BLOCK, draws - done);
            for (int i = 0; i < count; i++) {
                make_steps(&flow, &chains, stride);
                measure(&flow, &chains, block[i]);
            }
            copy_out(work, first, block, count, values + done, pitch);
        }
        work->groups[first / MX_LANES] = chains;
    }
}

static void *open_chains(const void *instance, mx_chains *chains, mx_pool *pool) {
    if (chains->count == 1)
        return NULL; /* the scalar rule is faster */
    group *groups = mx_new(pool, group, (chains->count + MX_LANES - 1) / MX_LANES);
    for (int first = 0; first < chains->count; first += MX_LANES) {
        group *filled = &groups[first / MX_LANES];
        filled->streams = mx_pcg_across(chains->streams + first, chains->count - first);
        for (int l = 0; l < MX_LANES; l++) {
            const mx_geodesic_state *state =
                mx_chain_state(chains, MX_MIN(first + l, chains->count - 1));
            geodesics *half = &filled->half[l % 2];
            half->forward[l / 2] = state->forward, half->backward[l / 2] = state->backward;
            half->stretch[l / 2] = state->stretch, half->side[l / 2] = state->side;
        }
    }
    return mx_copy(pool, &(geodesic_work){instance, chains, groups}, sizeof(geodesic_work));
}

static void sync_chains(void *opened) {
    const geodesic_work *work = opened;
    for (int chain = 0; chain < work->chains->count; chain++) {
        const group *chains = &work->groups[chain / MX_LANES];
        int l = chain % MX_LANES;
        const geodesics *half = &chains->half[l % 2];
        *(mx_geodesic_state *)mx_chain_state(work->chains, chain) = (mx_geodesic_state){
            half->forward[l / 2], half->backward[l / 2], half->stretch[l / 2], half->side[l / 2]};
        work->chains->streams[chain].state = mx_pcg_lane_state(&chains->streams, l);
    }
}

const mx_kernel MX_ISA_NAME(mx_geodesic_kernel) = {open_chains, advance, draw, sync_chains};
