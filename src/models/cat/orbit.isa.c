/* The lanes hold consecutive draws of one chain, so one chain is as fast as many. For the map a
   power of the matrix makes any number of steps at once, so a stride costs nothing. */
#include "models/cat/cat.h"

#include "models/batch.h"
#include "partitions/labels_lanes.h"

enum { VECTORS = MX_RUN / MX_DOUBLES };

typedef struct {
    const mx_cat *cat;
    mx_chains *chains;
} cat_work;

/* A run of draws of one chain. Its points are alpha and beta times the strips' basis vectors. */
typedef struct {
    mx_u64s x[VECTORS], y[VECTORS], alpha[VECTORS], beta[VECTORS];
    mx_keyed_run keyed;
} orbit_run;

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

MX_INLINE void change_basis(const mx_cat *cat, orbit_run *run, size_t count) {
    const mx_cat_matrix m = cat->to_basis;
    for (size_t v = 0; v * MX_DOUBLES < count; v++) {
        run->alpha[v] = m.xx * run->x[v] + m.xy * run->y[v];
        run->beta[v] = m.yx * run->x[v] + m.yy * run->y[v];
    }
}

/* A matrix M of determinant 1 has M^2 = trace M - 1. So any coordinate of an orbit follows from its
   own last two values, with one multiplication. From one vector to the next is an even power of the
   map, which has that determinant. */
MX_INLINE void continue_orbit(orbit_run *run, uint64_t trace, size_t count) {
    mx_u64s *rows[] = {run->x, run->y, run->alpha, run->beta}, last[4], before[4];
    MX_UNROLL for (int r = 0; r < 4; r++) before[r] = rows[r][0], last[r] = rows[r][1];
    for (size_t v = 2; v * MX_DOUBLES < count; v++)
        MX_UNROLL for (int r = 0; r < 4; r++) {
            rows[r][v] = trace * last[r] - before[r];
            before[r] = last[r], last[r] = rows[r][v];
        }
}

/* `stride` takes one draw to the next, and `trace` is that of its power that spans a vector. */
static void run_map(const mx_cat *cat, const mx_cat_matrix *stride, uint64_t trace,
                    mx_cat_state *state, orbit_run *run, size_t count) {
    uint64_t *x = (uint64_t *)run->x, *y = (uint64_t *)run->y;
    mx_cat_state point = *state;
    for (int i = 0; i < 2 * MX_DOUBLES; i++) {
        point = mx_cat_image(stride, point);
        x[i] = point.x, y[i] = point.y;
    }
    change_basis(cat, run, 2 * MX_DOUBLES);
    continue_orbit(run, trace, count);
    state->x = x[count - 1], state->y = y[count - 1];
}

MX_INLINE void climb(const mx_cat *given, int64_t stride, mx_cat_state *state, mx_pcg *saved,
                     orbit_run *run, size_t count) {
    const mx_cat cat = *given; /* copies, which no store can change */
    mx_cat_state point = *state;
    mx_pcg stream = *saved;
    uint64_t *x = (uint64_t *)run->x, *y = (uint64_t *)run->y;
    double *slabs = (double *)run->keyed.copies;
    for (size_t i = 0; i < count; i++) {
        for (int64_t step = 0; step < stride; step++)
            point = mx_cat_rise(&cat, point, &stream);
        x[i] = point.x, y[i] = point.y, slabs[i] = (double)point.slab;
    }
    *state = (mx_cat_state){x[count - 1], y[count - 1], point.slab};
    *saved = stream;
}

static void run_flow(const mx_cat *cat, int64_t stride, mx_cat_state *state, mx_pcg *stream,
                     orbit_run *run, size_t count) {
    if (stride == 1) /* the usual case, without its inner loop */
        climb(cat, 1, state, stream, run, count);
    else
        climb(cat, stride, state, stream, run, count);
    change_basis(cat, run, count);
}

MX_INLINE mx_f64s real_of(mx_u64s fraction) {
    return (mx_f64s)(fraction >> 12 | 0x3ff0000000000000) - 1;
}

MX_INLINE mx_f64s whole_part(mx_f64s x) {
    return (x - 0.5 + MX_CAT_ROUNDER) - MX_CAT_ROUNDER;
}

/* The rule's key_of. It is in two loops, as one long chain of operations would overlap badly with
   the next. */
MX_INLINE void find_keys(const mx_cat *cat, orbit_run *run, size_t count) {
    mx_f64s heights[VECTORS], *keys = run->keyed.keys;
    for (size_t v = 0; v * MX_DOUBLES < count; v++) {
        mx_f64s alpha = real_of(run->alpha[v] - cat->origin[0]);
        mx_f64s beta = real_of(run->beta[v] - cat->origin[1]);
        mx_f64s height = alpha * cat->c_over_d - beta, turns = whole_part(height);
        keys[v] = alpha * cat->a + (beta + turns) * cat->g;
        heights[v] = height - turns;
    }
    for (size_t v = 0; v * MX_DOUBLES < count; v++) {
        mx_f64s u = keys[v];
        mx_i64s before = u < 0;
        mx_f64s past_wide = mx_select(before, heights[v] - (1 - cat->c_over_d), u - cat->a);
        mx_f64s wide = mx_select(before, u + cat->a, u), narrow = mx_select(before, u, u - cat->a);
        narrow -= cat->g * whole_part(narrow * cat->inverse_g);
        keys[v] = mx_select(past_wide < 0, wide + cat->wide_offset, narrow + cat->narrow_offset);
    }
}

/* The rows of the observables are `apart` values apart. */
static void measure(const mx_cat *restrict cat, orbit_run *restrict run, size_t count,
                    double *restrict values, size_t apart) {
    for (size_t v = 0; v * MX_DOUBLES < count; v++) {
        mx_store_draws(values + MX_CAT_X * apart, v, count, real_of(run->x[v]));
        mx_store_draws(values + MX_CAT_Y * apart, v, count, real_of(run->y[v]));
    }
    find_keys(cat, run, count);
    MX_ISA_NAME(mx_label_run)
    (&cat->labels, &run->keyed, count, values + MX_CAT_ENERGY * apart, values + MX_CAT_CELL * apart,
     values + MX_CAT_COARSE_CELL * apart);
}

static void draw(void *opened, int64_t stride, int64_t draws, double *values, size_t pitch) {
    const cat_work *work = opened;
    const mx_cat *cat = work->cat;
    const mx_chains *chains = work->chains;
    mx_cat_matrix one = power(cat->passage[1], stride), vector = power(one, MX_DOUBLES);
    orbit_run run = {0};
    for (int chain = 0; chain < chains->count; chain++)
        for (int64_t done = 0; done < draws; done += MX_RUN) {
            mx_cat_state *state = mx_chain_state(chains, chain);
            size_t count = MX_MIN(MX_RUN, draws - done);
            if (cat->slabs == 1)
                run_map(cat, &one, vector.xx + vector.yy, state, &run, count);
            else
                run_flow(cat, stride, state, &chains->streams[chain], &run, count);
            measure(cat, &run, count, values + chain * pitch + done, pitch * chains->count);
        }
}

static void advance(void *opened, int64_t steps) {
    const cat_work *work = opened;
    mx_cat_matrix all = power(work->cat->passage[1], steps);
    orbit_run unused = {0};
    for (int chain = 0; chain < work->chains->count; chain++) {
        mx_cat_state *state = mx_chain_state(work->chains, chain);
        if (work->cat->slabs == 1)
            *state = mx_cat_image(&all, *state);
        else
            run_flow(work->cat, steps, state, &work->chains->streams[chain], &unused, 1);
    }
}

static void *open_chains(const void *instance, mx_chains *chains, mx_pool *pool) {
    return mx_copy(pool, &(cat_work){instance, chains}, sizeof(cat_work));
}

static void sync_chains(void *opened) {
    (void)opened; /* the states are kept in place */
}

const mx_kernel MX_ISA_NAME(mx_cat_kernel) = {open_chains, advance, draw, sync_chains};
