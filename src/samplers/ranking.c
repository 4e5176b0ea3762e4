#include "samplers/ranking.h"

#include "base/lanes_math.h"

#include <stdlib.h>

double mx_ranking_weigh(mx_ranking *ranking, const double *log_weights, int size) {
    double top = log_weights[0], total = 0;
    for (int i = 1; i < size; i++)
        top = MX_MAX(top, log_weights[i]);
    for (int i = 0; i < size; i += 2) { /* two at a time, as every vector has two lanes */
        int j = MX_MIN(i + 1, size - 1);
        mx_f64s pair = {MX_MAX(log_weights[i] - top, -MX_DEEPEST),
                        MX_MAX(log_weights[j] - top, -MX_DEEPEST)};
        mx_f64s weights = mx_exp_lanes(pair);
        ranking->places[i] = (struct mx_place){pair[0], weights[0], i};
        ranking->places[j] = (struct mx_place){pair[1], weights[1], j};
    }
    for (int i = 0; i < size; i++)
        total += ranking->places[i].weight;
    ranking->size = size;
    return total;
}

static int heaviest_first(const void *first, const void *second) {
    const struct mx_place *a = first, *b = second;
    if (a->log_weight != b->log_weight)
        return a->log_weight > b->log_weight ? -1 : 1;
    return a->member - b->member;
}

int mx_ranking_sort(mx_ranking *ranking, int current) {
    struct mx_place *places = ranking->places;
    qsort(places, (size_t)ranking->size, sizeof *places, heaviest_first);
    int class = -1, own = 0;
    for (int p = 0; p < ranking->size; p++) {
        if (p == 0 || places[p - 1].log_weight - places[p].log_weight > MX_TIE) {
            ranking->first[++class] = p;
            ranking->mass[class] = 0;
        }
        ranking->mass[class] += places[p].weight;
        if (places[p].member == current)
            own = class;
    }
    ranking->classes = class + 1;
    ranking->first[class + 1] = ranking->size;
    return own;
}
