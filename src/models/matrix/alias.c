/* Vose's construction: each slot that is short of its share is topped up from one that has more. */
#include "models/matrix/matrix.h"

/* At least one, so that a whole slot's threshold fits. */
static uint32_t bits_for(int64_t moves) {
    uint32_t bits = 1;
    while ((int64_t)1 << bits < moves)
        bits++;
    return bits;
}

/* `shares` and `waiting` are room for one row. The poor wait at its front, and the rich at its end.
 */
static void fill_row(const mx_move *moves, int64_t count, uint32_t bits, mx_alias_slot *slots,
                     double *shares, int32_t *waiting) {
    int32_t size = 1 << bits, poor = 0, rich = size, likeliest = 0;
    for (int32_t s = 0; s < count; s++)
        likeliest = moves[s].probability > moves[likeliest].probability ? s : likeliest;
    for (int32_t s = 0; s < size; s++) {
        int32_t target = moves[s < count ? s : likeliest].target;
        slots[s] = (mx_alias_slot){0, {target, target}};
        shares[s] = s < count ? moves[s].probability * size : 0;
        waiting[shares[s] < 1 ? poor++ : --rich] = s;
    }
    while (poor > 0 && rich < size) {
        int32_t taker = waiting[--poor], giver = waiting[rich];
        slots[taker].threshold = (uint64_t)ldexp(shares[taker], 64 - (int)bits);
        slots[taker].targets[0] = slots[giver].targets[1];
        shares[giver] -= 1 - shares[taker];
        if (shares[giver] < 1)
            waiting[poor++] = waiting[rich++];
    }
}

void mx_alias_tables(mx_user_chain *user, mx_pool *pool) {
    const mx_markov *chain = &user->chain;
    mx_alias_row *rows = mx_new(pool, mx_alias_row, chain->size);
    uint32_t count = 0;
    for (int32_t i = 0; i < chain->size; i++) {
        rows[i] = (mx_alias_row){count, bits_for(mx_row(chain, i + 1) - mx_row(chain, i))};
        count += 1u << rows[i].bits;
    }
    mx_alias_slot *slots = mx_new(pool, mx_alias_slot, count);
    mx_pool scratch = {0};
    double *shares = mx_new(&scratch, double, 2 * user->widest);
    int32_t *waiting = mx_new(&scratch, int32_t, 2 * user->widest);
    for (int32_t i = 0; i < chain->size; i++)
        fill_row(mx_row(chain, i), mx_row(chain, i + 1) - mx_row(chain, i), rows[i].bits,
                 slots + rows[i].first_slot, shares, waiting);
    mx_pool_free(&scratch);
    user->rows = rows;
    user->slots = slots;
}
