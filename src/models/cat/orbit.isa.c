/* The lanes hold consecutive draws of one chain, so one chain is as fast as many. For the map a
   power of the matrix makes any number of steps at once, so a stride costs nothing. */
#include "models/cat/cat.h"

#include "models/batch.h"
#include "partitions/labels_lanes.h"

/* The map leaps by so many draws at once: in narrow lanes, several vectors hide the latency. */
enum { VECTORS = MX_RUN / MX_DOUBLES, LEAP = 8, IN_LEAP = LEAP / MX_DOUBLES };

typedef struct {
    const mx_cat *cat;
    mx_chains *chains;
} cat_work;

/* Each point is also alpha and beta times the strips' basis vectors. */
typedef struct {
    mx_u64s x, y, alpha, beta;
} points;

/* A run of draws of one chain, on its way into rows that are `apart` values apart. */
typedef struct {
    double *values;
    size_t apart, count;
    mx_f64s heights[VECTORS];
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

MX_INLINE points points_at(const mx_cat *cat, mx_u64s x, mx_u64s y) {
    const mx_cat_matrix *m = &cat->to_basis;
    return (points){x, y, m->xx * x + m->xy * y, m->yx * x + m->yy * y};
}

MX_INLINE mx_f64s real_of(mx_u64s fraction) {
    return (mx_f64s)(fraction >> 12 | 0x3ff0000000000000) - 1;
}

MX_INLINE mx_f64s whole_part(mx_f64s x) {
    return (x - 0.5 + MX_CAT_ROUNDER) - MX_CAT_ROUNDER;
}

/* Stores vector v's coordinates, and begins the rule's key_of. That is in two loops, as one long
   chain of operations would overlap badly with the next. */
MX_INLINE void begin_measuring(const mx_cat *cat, orbit_run *run, size_t v, points p) {
    mx_store_draws(run->values + MX_CAT_X * run->apart, v, run->count, real_of(p.x));
    mx_store_draws(run->values + MX_CAT_Y * run->apart, v, run->count, real_of(p.y));
    mx_f64s alpha = real_of(p.alpha - cat->origin[0]), beta = real_of(p.beta - cat->origin[1]);
    mx_f64s height = alpha * cat->c_over_d - beta, turns = whole_part(height);
    run->keyed.keys[v] = alpha * cat->a + (beta + turns) * cat->g;
    run->heights[v] = height - turns;
}

static void finish_measuring(const mx_cat *restrict cat, orbit_run *restrict run) {
    for (size_t v = 0, count = run->count; v * MX_DOUBLES < count; v++) {
        mx_f64s u = run->keyed.keys[v];
        mx_i64s before = u < 0;
        mx_f64s past_wide = mx_select(before, run->heights[v] - (1 - cat->c_over_d), u - cat->a);
        mx_f64s wide = mx_select(before, u + cat->a, u), narrow = mx_select(before, u, u - cat->a);
        narrow -= cat->g * whole_part(narrow * cat->inverse_g);
        run->keyed.keys[v] =
            mx_select(past_wide < 0, wide + cat->wide_offset, narrow + cat->narrow_offset);
    }
    mx_label_run(&cat->labels, &run->keyed, run->count, run->values + MX_CAT_ENERGY * run->apart,
                 run->values + MX_CAT_CELL * run->apart, run->apart);
}

static points next_points(const mx_cat *cat, const mx_cat_matrix *stride, mx_cat_state *point) {
    mx_u64s x = {0}, y = {0};
    for (int lane = 0; lane < MX_DOUBLES; lane++) {
        *point = mx_cat_image(stride, *point);
        x[lane] = point->x, y[lane] = point->y;
    }
    return points_at(cat, x, y);
}

/* A matrix M of determinant 1 has M^2 = trace M - 1, so each coordinate of an orbit follows from
   its own last two values. A leap is an even power of the map, which has that determinant. */
static void draw_map(const mx_cat *restrict cat, const mx_chains *chains, int64_t stride,
                     int64_t draws, double *values, size_t pitch) {
    mx_cat_matrix one = power(cat->passage[1], stride), all = power(one, draws);
    mx_cat_matrix leap = power(one, LEAP);
    uint64_t trace = leap.xx + leap.yy;
    orbit_run run = {.apart = pitch * chains->count};
    for (int chain = 0; chain < chains->count; chain++) {
        mx_cat_state *state = mx_chain_state(chains, chain), point = *state;
        points now[IN_LEAP], next[IN_LEAP];
        for (int v = 0; v < 2 * IN_LEAP; v++)
            (v < IN_LEAP ? now : next)[v % IN_LEAP] = next_points(cat, &one, &point);
        for (int64_t done = 0; done < draws; done += MX_RUN) {
            run.values = values + chain * pitch + done;
            run.count = MX_MIN(MX_RUN, draws - done);
            for (size_t v = 0; v * MX_DOUBLES < run.count; v++) {
                points p = now[v % IN_LEAP], q = next[v % IN_LEAP];
                begin_measuring(cat, &run, v, p);
                now[v % IN_LEAP] = q;
                next[v % IN_LEAP] = (points){trace * q.x - p.x, trace * q.y - p.y,
                                             trace * q.alpha - p.alpha, trace * q.beta - p.beta};
            }
            finish_measuring(cat, &run);
        }
        *state = mx_cat_image(&all, *state);
    }
}

/* Points of the flow, which come one at a time. */
typedef struct {
    _Alignas(mx_u64s) uint64_t x[MX_RUN], y[MX_RUN];
} flow_run;

MX_INLINE void climb_by(const mx_cat *given, mx_cat_state *state, mx_pcg *saved, int64_t stride,
                        size_t count, flow_run *path, double *slabs) {
    const mx_cat cat = *given; /* copies, which no store can change */
    mx_cat_state point = *state;
    mx_pcg stream = *saved;
    for (size_t i = 0; i < count; i++) {
        for (int64_t step = 0; step < stride; step++)
            point = mx_cat_rise(&cat, point, mx_pcg_below(&stream, (uint32_t)cat.slabs));
        path->x[i] = point.x, path->y[i] = point.y, slabs[i] = (double)point.slab;
    }
    *state = (mx_cat_state){path->x[count - 1], path->y[count - 1], point.slab};
    *saved = stream;
}

/* Out of line, so that its loops have the registers to themselves. */
static __attribute__((noinline)) void climb(const mx_cat *cat, mx_cat_state *state, mx_pcg *stream,
                                            int64_t stride, size_t count, flow_run *path,
                                            double *slabs) {
    if (stride == 1)
        climb_by(cat, state, stream, 1, count, path, slabs);
    else
        climb_by(cat, state, stream, stride, count, path, slabs);
}

static void draw_flow(const mx_cat *restrict cat, const mx_chains *chains, int64_t stride,
                      int64_t draws, double *values, size_t pitch) {
    orbit_run run = {.apart = pitch * chains->count};
    flow_run path = {0};
    for (int chain = 0; chain < chains->count; chain++)
        for (int64_t done = 0; done < draws; done += MX_RUN) {
            run.values = values + chain * pitch + done;
            run.count = MX_MIN(MX_RUN, draws - done);
            climb(cat, mx_chain_state(chains, chain), &chains->streams[chain], stride, run.count,
                  &path, (double *)run.keyed.copies);
            for (size_t v = 0; v * MX_DOUBLES < run.count; v++)
                begin_measuring(cat, &run, v,
                                points_at(cat, ((mx_u64s *)path.x)[v], ((mx_u64s *)path.y)[v]));
            finish_measuring(cat, &run);
        }
}

static void draw(void *opened, int64_t stride, int64_t draws, double *values, size_t pitch) {
    const cat_work *work = opened;
    (work->cat->slabs == 1 ? draw_map : draw_flow)(work->cat, work->chains, stride, draws, values,
                                                   pitch);
}

static void advance(void *opened, int64_t steps) {
    const cat_work *work = opened;
    mx_cat_matrix all = power(work->cat->passage[1], steps);
    for (int chain = 0; chain < work->chains->count; chain++) {
        mx_cat_state *state = mx_chain_state(work->chains, chain);
        flow_run unused;
        if (work->cat->slabs == 1)
            *state = mx_cat_image(&all, *state);
        else
            climb(work->cat, state, &work->chains->streams[chain], steps, 1, &unused, &(double){0});
    }
}

static void *open_chains(const void *instance, mx_chains *chains, mx_pool *pool) {
    return mx_copy(pool, &(cat_work){instance, chains}, sizeof(cat_work));
}

static void sync_chains(void *opened) {
    (void)opened; /* the states are kept in place */
}

const mx_kernel MX_ISA_NAME(mx_cat_kernel) = {open_chains, advance, draw, sync_chains};
