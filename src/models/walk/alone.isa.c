/* One chain at a time, up to eight steps at once. What their coins do depends only on the direction
   and on the distance to a wall within reach, so it is worked out once, by the rule, and
   remembered. */
#include "models/tape.h"
#include "models/walk/walk.h"

#include <string.h>

enum { LEAP = 8, SHORTEST_LEAP = 4, PLACES = 2 * LEAP + 1 };

typedef struct {
    int8_t shift, moves;
    int16_t direction; /* 0 until the leap has been made once */
} leap;

typedef struct {
    const mx_walk *walk;
    leap (*leaps)[PLACES][2 << LEAP]; /* by direction, place and coins */
} context;

/* Bit i is the coin of draws[i], and a 1 above them marks their number. */
MX_INLINE uint32_t coins_of(const uint32_t *draws, int count, uint32_t below) {
    uint32_t coins = 0;
    MX_UNROLL for (int first = 0; first < LEAP; first += MX_LANES) {
        mx_u32s some;
        memcpy(&some, draws + first, sizeof some);
        mx_u32s limit = (mx_u32s){0} + (below ^ 1u << 31);
        coins |= mx_less_bits((mx_i32s)(some ^ 1u << 31), (mx_i32s)limit) << first;
    }
    return coins % (1u << count) | 1u << count;
}

static leap first_leap(const mx_walk *walk, mx_walker from, uint32_t coins) {
    mx_walker to = from;
    int moves = 0;
    for (; coins > 1; coins >>= 1)
        moves += mx_walk_move(walk, &to, coins & 1);
    return (leap){(int8_t)(to.position - from.position), (int8_t)moves, (int16_t)to.direction};
}

MX_INLINE int take_leap(const context *known, mx_walker *walker, mx_head *head, int steps) {
    mx_tape_need(head, MX_MAX(LEAP, MX_LANES));
    uint32_t coins = coins_of(head->tape->draws + head->at, steps, known->walk->reverse_below);
    head->at += (size_t)steps;
    int32_t last_free = MX_MAX((int32_t)known->walk->sites - 1 - LEAP, LEAP);
    int32_t place = MX_MIN(walker->position, LEAP) + MX_MAX(walker->position - last_free, 0);
    leap *made = &known->leaps[walker->direction < 0][place][coins];
    if (__builtin_expect(made->direction == 0, 0))
        *made = first_leap(known->walk, *walker, coins);
    *walker = (mx_walker){walker->position + made->shift, made->direction};
    return made->moves;
}

MX_INLINE uint64_t turn_as(const context *known, bool lifted, void *state, mx_pcg *stream,
                           mx_course course) {
    mx_walk walk = *known->walk;
    walk.lifted = lifted; /* a constant, for the compiler */
    mx_walker walker = *(mx_walker *)state;
    mx_tape tape;
    mx_head head = mx_tape_open(&tape, stream, false);
    uint64_t moves = 0;
    for (int64_t draw = 0; draw < course.draws; draw++) {
        int64_t left = course.stride;
        for (; left >= LEAP; left -= LEAP)
            moves += take_leap(known, &walker, &head, LEAP);
        if (left >= SHORTEST_LEAP)
            moves += take_leap(known, &walker, &head, (int)left);
        else
            for (mx_tape_need(&head, SHORTEST_LEAP); left > 0; left--)
                moves += mx_walk_move(&walk, &walker, mx_tape_next(&head) < walk.reverse_below);
        if (course.values)
            course.values[draw] = walker.position;
    }
    mx_tape_close(&head);
    *(mx_walker *)state = walker;
    return moves;
}

static uint64_t turn(const void *known, void *state, mx_pcg *stream, mx_course course) {
    if (((const context *)known)->walk->lifted)
        return MX_BY_STRIDE(course, turn_as, known, true, state, stream);
    return MX_BY_STRIDE(course, turn_as, known, false, state, stream);
}

mx_engine *MX_ISA_NAME(mx_walk_alone)(const mx_walk *walk, mx_chains *chains, mx_pool *pool) {
    context known = {walk, mx_alloc(pool, 2, sizeof *known.leaps)};
    return mx_in_turn(turn, mx_copy(pool, &known, sizeof known), chains, 1, pool);
}
