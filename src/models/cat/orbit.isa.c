/* The lanes hold consecutive draws of one chain, so one chain is as fast as many. For the map a
   power of the matrix makes any number of steps at once, so a stride costs nothing. */
#include "models/cat/cat.h"

#include "models/batch.h"
#include "partitions/labels_lanes.h"

#include <string.h>

enum { BATCH = 64 };

typedef struct {
    const mx_cat *cat;
    mx_chains *chains;
} cat_work;

typedef struct {
    mx_u64s x, y;
    mx_i64s slab;
} points;

static mx_cat_matrix product(mx_cat_matrix m, mx_cat_matrix n) {
    return (mx_cat_matrix){m.xx * n.xx + m.xy * n.yx, m.xx * n.xy + m.xy * n.yy,
                           m.yx * n.xx + m.yy * n.yx, m.yx * n.xy + m.yy * n.yy};
}

static mx_cat_matrix power(mx_cat_matrix m, int64_t exponent) {
    mx_cat_matrix all = {1, 0, 0, 1};
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2)
            all = product(all, m);
        m = product(m, m);
    }
    return all;
}

static mx_cat_state image_of(mx_cat_matrix m, mx_cat_state point) {
    return (mx_cat_state){m.xx * point.x + m.xy * point.y, m.yx * point.x + m.yy * point.y, 0};
}

MX_INLINE points times(const mx_cat_matrix *m, points p) {
    return (points){m->xx * p.x + m->xy * p.y, m->yx * p.x + m->yy * p.y, p.slab};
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

static void draw_map(const cat_work *work, int64_t stride, int64_t draws, double *values,
                     size_t pitch) {
    const mx_cat cat = *work->cat; /* a copy, which no store can change */
    const mx_cat_matrix one = power(cat.matrix, stride), vector = power(one, MX_DOUBLES);
    const mx_cat_matrix all = power(one, draws);
    size_t rows = pitch * work->chains->count;
    for (int chain = 0; chain < work->chains->count; chain++, values += pitch) {
        mx_cat_state *state = mx_chain_state(work->chains, chain), point = *state;
        points lanes = {0};
        for (int lane = 0; lane < MX_DOUBLES; lane++) {
            point = image_of(one, point);
            lanes.x[lane] = point.x, lanes.y[lane] = point.y;
        }
        int64_t done = 0;
        for (; done + MX_DOUBLES <= draws; done += MX_DOUBLES) {
            record(&cat, lanes, values + done, rows, MX_DOUBLES);
            lanes = times(&vector, lanes);
        }
        if (done < draws)
            record(&cat, lanes, values + done, rows, draws - done);
        *state = image_of(all, *state);
    }
}

/* Makes up to a batch of draws of one chain of the flow by the scalar rule, and then measures them.
 */
MX_INLINE void draw_flow(const mx_cat *cat, mx_cat_state *state, mx_pcg *stream, int64_t stride,
                         size_t draws, double *values, size_t rows) {
    points batch[BATCH / MX_DOUBLES] = {0};
    for (size_t i = 0; i < draws; i++) {
        for (int64_t step = 0; step < stride; step++)
            mx_cat_step(cat, state, stream);
        points *lanes = &batch[i / MX_DOUBLES];
        size_t lane = i % MX_DOUBLES;
        lanes->x[lane] = state->x, lanes->y[lane] = state->y, lanes->slab[lane] = state->slab;
    }
    size_t done = 0;
    for (; done + MX_DOUBLES <= draws; done += MX_DOUBLES)
        record(cat, batch[done / MX_DOUBLES], values + done, rows, MX_DOUBLES);
    if (done < draws)
        record(cat, batch[done / MX_DOUBLES], values + done, rows, draws - done);
}

static void draw(void *opened, int64_t stride, int64_t draws, double *values, size_t pitch) {
    const cat_work *work = opened;
    const mx_cat cat = *work->cat;
    if (cat.slabs == 1) {
        draw_map(work, stride, draws, values, pitch);
        return;
    }
    for (int chain = 0; chain < work->chains->count; chain++, values += pitch) {
        mx_cat_state *saved = mx_chain_state(work->chains, chain), state = *saved;
        mx_pcg stream = work->chains->streams[chain];
        for (int64_t done = 0; done < draws; done += BATCH)
            draw_flow(&cat, &state, &stream, stride, MX_MIN(BATCH, draws - done), values + done,
                      pitch * work->chains->count);
        *saved = state;
        work->chains->streams[chain] = stream;
    }
}

static void advance(void *opened, int64_t steps) {
    const cat_work *work = opened;
    mx_cat_matrix all = power(work->cat->matrix, steps);
    for (int chain = 0; chain < work->chains->count; chain++) {
        mx_cat_state *state = mx_chain_state(work->chains, chain);
        if (work->cat->slabs == 1)
            *state = image_of(all, *state);
        else
            for (int64_t step = 0; step < steps; step++)
                mx_cat_step(work->cat, state, &work->chains->streams[chain]);
    }
}

static void *open_chains(const void *instance, mx_chains *chains, mx_pool *pool) {
    return mx_copy(pool, &(cat_work){instance, chains}, sizeof(cat_work));
}

static void sync_chains(void *opened) {
    (void)opened; /* the states are kept in place */
}

const mx_kernel MX_ISA_NAME(mx_cat_kernel) = {open_chains, advance, draw, sync_chains};
