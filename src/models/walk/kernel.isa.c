/* A chain in each lane. Two vectors step together, to hide the generator's latency. */
#include "models/walk/walk.h"

#include "base/lanes_pcg.h"
#include "models/batch.h"

enum { ABREAST = 2, GROUP = ABREAST * MX_LANES, LONGEST_RUN = 1 << 30 };

typedef struct {
    mx_pcg_lanes streams[ABREAST];
    mx_i32s position[ABREAST], direction[ABREAST];
    mx_i32s moves[ABREAST]; /* at most LONGEST_RUN */
} group;

typedef struct {
    const mx_walk *walk;
    mx_chains *chains;
    group *groups;
    int64_t uncounted; /* steps since `moves` was emptied */
} lanes;

#define LANE(field, chain)                                                                         \
    all->groups[(chain) / GROUP].field[(chain) % GROUP / MX_LANES][(chain) % MX_LANES]

static void *open_lanes(const void *instance, mx_chains *chains, mx_pool *pool) {
    lanes *all = mx_new(pool, lanes, 1);
    *all = (lanes){instance, chains, mx_new(pool, group, (chains->count + GROUP - 1) / GROUP), 0};
    for (int c = 0; c < chains->count; c++) {
        if (c % MX_LANES == 0)
            all->groups[c / GROUP].streams[c % GROUP / MX_LANES] =
                mx_pcg_across(chains->streams + c, chains->count - c);
        const mx_walker *walker = mx_chain_state(chains, c);
        LANE(position, c) = walker->position;
        LANE(direction, c) = walker->direction;
    }
    return all;
}

static void sync_lanes(void *work) {
    lanes *all = work;
    for (int c = 0; c < all->chains->count; c++) {
        *(mx_walker *)mx_chain_state(all->chains, c) =
            (mx_walker){LANE(position, c), LANE(direction, c)};
        all->chains->streams[c].state =
            mx_pcg_lane_state(&all->groups[c / GROUP].streams[c % GROUP / MX_LANES], c % MX_LANES);
        all->chains->counters[c] += (uint64_t)LANE(moves, c);
        LANE(moves, c) = 0;
    }
    all->uncounted = 0;
}

MX_INLINE void run_group(const mx_walk *walk, bool lifted, group *saved, int64_t steps) {
    group g = *saved;
    const uint32_t sites = (uint32_t)walk->sites, reverse_below = walk->reverse_below;
    for (; steps > 0; steps--) {
        MX_UNROLL for (int v = 0; v < ABREAST; v++) {
            mx_i32s coin = mx_pcg_lanes_next(&g.streams[v]) < reverse_below;
            mx_i32s direction = coin | 1;
            if (lifted)
                direction = g.direction[v];
            mx_i32s inside = (mx_u32s)(g.position[v] + direction) < sites;
            g.position[v] += direction & inside;
            g.moves[v] -= inside;
            if (lifted)
                g.direction[v] ^= ~(inside ^ coin) & -2;
        }
    }
    *saved = g;
}

/* A lifted walk's branches are seldom mispredicted, so a few chains run faster one by one. */
static void run_singly(lanes *all, int64_t steps) {
    const mx_walk walk = *all->walk;
    for (int c = 0; c < all->chains->count; c++) {
        mx_walker walker = {LANE(position, c), LANE(direction, c)};
        mx_pcg_lanes *streams = &all->groups[c / GROUP].streams[c % GROUP / MX_LANES];
        mx_pcg stream = {mx_pcg_lane_state(streams, c % MX_LANES),
                         all->chains->streams[c].increment};
        int32_t moves = 0;
        for (int64_t left = steps; left > 0; left--)
            moves += mx_walk_move(&walk, &walker, mx_pcg_next(&stream) < walk.reverse_below);
        streams->state[c % 2][c % MX_LANES / 2] = stream.state;
        LANE(position, c) = walker.position;
        LANE(direction, c) = walker.direction;
        LANE(moves, c) += moves;
    }
}

static void advance_lanes(void *work, int64_t steps) {
    lanes *all = work;
    for (int64_t run; steps > 0; steps -= run) {
        if (all->uncounted == LONGEST_RUN)
            sync_lanes(all);
        run = MX_MIN(steps, LONGEST_RUN - all->uncounted);
        all->uncounted += run;
        if (all->walk->lifted && (all->chains->count <= 3 || MX_LANES == 4)) {
            run_singly(all, run);
            continue;
        }
        for (int first = 0; first < all->chains->count; first += GROUP) {
            if (all->walk->lifted)
                run_group(all->walk, true, &all->groups[first / GROUP], run);
            else
                run_group(all->walk, false, &all->groups[first / GROUP], run);
        }
    }
}

static void draw_lanes(void *work, int64_t stride, int64_t draws, double *values, size_t pitch) {
    lanes *all = work;
    for (int64_t draw = 0; draw < draws; draw++) {
        advance_lanes(all, stride);
        for (size_t c = 0; c < (size_t)all->chains->count; c++) {
            int32_t position = LANE(position, c);
            values[c * pitch + draw] = position;
        }
    }
}

const mx_kernel MX_ISA_NAME(mx_walk_kernel) = {open_lanes, advance_lanes, draw_lanes, sync_lanes};
