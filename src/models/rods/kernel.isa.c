/* One chain at a time, as each reads gaps of its own at random. The lanes make its random numbers
   and its cosines. */
#include "base/lanes_math.h"
#include "models/engine.h"
#include "models/rods/rods.h"
#include "models/tape.h"

enum { WIDTH = MX_LANES / 2, STRETCH = 64 };

static void measure(const mx_rods *model, const int64_t *gaps, double *values, size_t track) {
    double real = 0, imaginary = 0, squares = 0, x = 0, turns_per_length = 1 / model->length;
    for (int64_t first = 0; first < model->rods; first += STRETCH) {
        _Alignas(mx_f64s) double places[STRETCH + WIDTH], cosines[STRETCH], sines[STRETCH];
        int count = (int)MX_MIN(model->rods - first, STRETCH);
        for (int i = 0; i < count; i++) {
            double gap = (double)gaps[first + i];
            places[i] = x;
            squares += gap * gap;
            x += model->rod_length + gap * model->tick;
        }
        for (int l = 0; l < WIDTH; l++)
            places[count + l] = 0;
        for (int i = 0; i < count; i += WIDTH)
            mx_cos_sin_lanes(*(mx_f64s *)&places[i] * turns_per_length, (mx_f64s *)&cosines[i],
                             (mx_f64s *)&sines[i]);
        for (int i = 0; i < count; i++) {
            real += cosines[i];
            imaginary += sines[i];
        }
    }
    mx_rods_observe(model, real, imaginary, squares, values, track);
}

/* After a step, if it has `ended`. */
MX_INLINE void redraw(const mx_rods *model, int64_t *pointer, mx_head *head, bool ended) {
    uint64_t below = model->redraw_below & -(uint64_t)ended;
    uint32_t draw = head->tape->draws[head->at];
    head->at += ended & (model->redraw_below > 0);
    if (__builtin_expect(draw < below, 0))
        *pointer = mx_tape_below(head, (uint32_t)model->rods);
}

MX_INLINE uint64_t attempt(const mx_rods *model, int algorithm, int64_t *gaps, int64_t *pointer,
                           mx_head *head, int64_t steps) {
    uint64_t moves = 0;
    for (; steps > 0; steps--) {
        mx_tape_need(head, 3);
        int64_t distance = mx_rod_distance(model, algorithm, mx_tape_next(head));
        if (algorithm == MX_RODS_LIFTED) {
            moves += mx_rod_push(model, gaps, pointer, distance);
            redraw(model, pointer, head, true);
        } else {
            moves += mx_rod_try(model, gaps, mx_tape_below(head, (uint32_t)model->rods), distance);
        }
    }
    return moves;
}

/* One loop over the legs of all the steps, as the end of a step cannot be predicted. */
MX_INLINE void travel(const mx_rods *model, bool pulled, int64_t *gaps, int64_t *pointer,
                      mx_head *head, int64_t steps) {
    for (int64_t time = 0; steps > 0; steps -= time == 0) {
        mx_tape_need(head, 4);
        int64_t fresh = mx_rod_distance(model, MX_EVENT_CHAIN, head->tape->draws[head->at]);
        head->at += time == 0;
        time |= fresh & -(int64_t)(time == 0);
        int64_t pullback =
            pulled ? mx_rod_pullback(model, head->tape->logs[head->at++]) : INT64_MAX;
        time = mx_rod_leg(model, gaps, pointer, time, pullback);
        redraw(model, pointer, head, time == 0);
    }
}

MX_INLINE uint64_t turn_as(const mx_rods *shared, int algorithm, mx_rod_ring *ring, mx_pcg *stream,
                           mx_course course) {
    const mx_rods model = *shared; /* a copy, which no store can be taken to change */
    int64_t pointer = ring->pointer;
    uint64_t moves = 0;
    mx_tape tape;
    mx_head head = mx_tape_open(&tape, stream, algorithm == MX_FACTOR_FIELD);
    for (int64_t draw = 0; draw < course.draws; draw++) {
        if (algorithm >= MX_EVENT_CHAIN)
            travel(&model, algorithm == MX_FACTOR_FIELD, ring->gaps, &pointer, &head,
                   course.stride);
        else
            moves += attempt(&model, algorithm, ring->gaps, &pointer, &head, course.stride);
        if (course.values)
            measure(shared, ring->gaps, course.values + draw, course.track);
    }
    mx_tape_close(&head);
    ring->pointer = pointer;
    return moves;
}

static uint64_t turn(const void *instance, void *state, mx_pcg *stream, mx_course course) {
    const mx_rods *model = instance;
    int64_t wanted =
        model->free_path > 0 ? MX_FACTOR_FIELD : MX_MIN(model->algorithm, MX_EVENT_CHAIN);
    uint64_t moves = 0;
    /* Unrolled, this compiles each algorithm without the others' branches. */
    MX_UNROLL for (int algorithm = 0; algorithm <= MX_FACTOR_FIELD; algorithm++) {
        if (algorithm == wanted)
            moves = turn_as(model, algorithm, state, stream, course);
    }
    return moves;
}

static void *open_chains(const void *instance, mx_chains *chains, mx_pool *pool) {
    return mx_in_turn(turn, instance, chains, 1, pool);
}

const mx_kernel MX_ISA_NAME(mx_rods_kernel) = MX_ENGINE_KERNEL(open_chains);
