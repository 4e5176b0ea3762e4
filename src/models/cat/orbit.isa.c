/* The lanes hold consecutive draws of one chain. A power of the matrix makes any number of steps at
   once, so a stride costs nothing, and one chain is as fast as many. */
#include "models/cat/cat.h"

#include "models/batch.h"
#include "partitions/labels_lanes.h"

#include <string.h>

typedef struct {
    const mx_cat *cat;
    mx_chains *chains;
} cat_work;

/* A number of steps: whole turns through the slabs, and the slabs left over. */
typedef struct {
    mx_cat_matrix turns;
    int64_t slabs;
} jump;

typedef struct {
    mx_u64s x, y;
    mx_i64s slab;
} points;

static mx_cat_matrix product(mx_cat_matrix m, mx_cat_matrix n) {
    return (mx_cat_matrix){m.xx * n.xx + m.xy * n.yx, m.xx * n.xy + m.xy * n.yy,
                           m.yx * n.xx + m.yy * n.yx, m.yx * n.xy + m.yy * n.yy};
}

static jump joined(const mx_cat *cat, jump first, jump second) {
    jump both = {product(first.turns, second.turns), first.slabs + second.slabs};
    if (both.slabs >= cat->slabs)
        both = (jump){product(both.turns, cat->matrix), both.slabs - cat->slabs};
    return both;
}

static jump repeated(const mx_cat *cat, jump once, int64_t times) {
    jump all = {{1, 0, 0, 1}, 0};
    for (; times > 0; times /= 2) {
        if (times % 2)
            all = joined(cat, all, once);
        once = joined(cat, once, once);
    }
    return all;
}

static jump jump_of(const mx_cat *cat, int64_t steps) {
    return repeated(cat, cat->slabs == 1 ? (jump){cat->matrix, 0} : (jump){{1, 0, 0, 1}, 1}, steps);
}

static void move_point(const mx_cat *cat, jump by, mx_cat_state *point) {
    jump all = joined(cat, by, (jump){{1, 0, 0, 1}, point->slab});
    *point = (mx_cat_state){all.turns.xx * point->x + all.turns.xy * point->y,
                            all.turns.yx * point->x + all.turns.yy * point->y, all.slabs};
}

MX_INLINE points times(const mx_cat_matrix *m, points p) {
    return (points){m->xx * p.x + m->xy * p.y, m->yx * p.x + m->yy * p.y, p.slab};
}

MX_INLINE points moved(const mx_cat *cat, const jump *by, points p) {
    p = times(&by->turns, p);
    if (!by->slabs)
        return p;
    points turned = times(&cat->matrix, p);
    mx_i64s slab = p.slab + by->slabs, over = slab >= cat->slabs;
    return (points){mx_select(over, turned.x, p.x), mx_select(over, turned.y, p.y),
                    slab - (over & cat->slabs)};
}

MX_INLINE mx_f64s real_of(mx_u64s fraction) {
    return (mx_f64s)(fraction >> 12 | 0x3ff0000000000000) - 1;
}

MX_INLINE mx_f64s whole_part(mx_f64s x) {
    return (x - 0.5 + MX_CAT_ROUNDER) - MX_CAT_ROUNDER;
}

MX_INLINE mx_f64s keys_of(const mx_cat *cat, points p) {
    points in_basis = times(&cat->to_basis, p);
    mx_f64s alpha = real_of(in_basis.x - cat->origin[0]),
            beta = real_of(in_basis.y - cat->origin[1]);
    mx_f64s height = alpha * cat->c_over_d - beta, turns = whole_part(height);
    mx_f64s u = alpha * cat->a + (beta + turns) * cat->g;
    mx_i64s before = u < 0;
    mx_i64s wide = mx_select(before, height - turns < 1 - cat->c_over_d, u < cat->a);
    mx_f64s outside = mx_select(before, u, u - cat->a);
    return mx_select(wide, mx_select(before, u + cat->a, u) + cat->wide_offset,
                     outside - cat->g * whole_part(outside * cat->inverse_g) + cat->narrow_offset);
}

/* Stores the first `count` lanes' observables, whose rows are `rows` values apart. */
MX_INLINE void record(const mx_cat *cat, points p, double *values, size_t rows, size_t count) {
    mx_labelled found = mx_label_lanes(&cat->labels, keys_of(cat, p), p.slab);
    mx_f64s x = real_of(p.x), y = real_of(p.y);
    memcpy(values + MX_CAT_ENERGY * rows, &found.energy, count * sizeof(double));
    memcpy(values + MX_CAT_X * rows, &x, count * sizeof(double));
    memcpy(values + MX_CAT_Y * rows, &y, count * sizeof(double));
    memcpy(values + MX_CAT_CELL * rows, &found.cell, count * sizeof(double));
    if (cat->labels.refined)
        memcpy(values + MX_CAT_COARSE_CELL * rows, &found.coarse_cell, count * sizeof(double));
}

static void advance(void *opened, int64_t steps) {
    const cat_work *work = opened;
    jump by = jump_of(work->cat, steps);
    for (int chain = 0; chain < work->chains->count; chain++)
        move_point(work->cat, by, mx_chain_state(work->chains, chain));
}

static void draw(void *opened, int64_t stride, int64_t draws, double *values, size_t pitch) {
    const cat_work *work = opened;
    const mx_cat cat = *work->cat; /* a copy, which no store can change */
    const jump one = jump_of(&cat, stride), vector = repeated(&cat, one, MX_DOUBLES);
    const jump all = repeated(&cat, one, draws);
    size_t rows = pitch * work->chains->count;
    for (int chain = 0; chain < work->chains->count; chain++, values += pitch) {
        mx_cat_state *state = mx_chain_state(work->chains, chain), point = *state;
        points lanes = {0};
        for (int lane = 0; lane < MX_DOUBLES; lane++) {
            move_point(&cat, one, &point);
            lanes.x[lane] = point.x, lanes.y[lane] = point.y, lanes.slab[lane] = point.slab;
        }
        int64_t done = 0;
        for (; done + MX_DOUBLES <= draws; done += MX_DOUBLES) {
            record(&cat, lanes, values + done, rows, MX_DOUBLES);
            lanes = moved(&cat, &vector, lanes);
        }
        if (done < draws)
            record(&cat, lanes, values + done, rows, draws - done);
        move_point(&cat, all, state);
    }
}

static void *open_chains(const void *instance, mx_chains *chains, mx_pool *pool) {
    return mx_copy(pool, &(cat_work){instance, chains}, sizeof(cat_work));
}

static void sync_chains(void *opened) {
    (void)opened; /* the states are kept in place */
}

const mx_kernel MX_ISA_NAME(mx_cat_kernel) = {open_chains, advance, draw, sync_chains};
