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

/* A few places are sorted several times faster by counting, which has no branch to mispredict. */
static void sort(struct mx_place *places, int size) {
    enum { FEW = 48 };
    if (size > FEW) {
        qsort(places, (size_t)size, sizeof *places, heaviest_first);
        return;
    }
    struct mx_place given[FEW];
    for (int i = 0; i < size; i++)
        given[i] = places[i];
    for (int i = 0; i < size; i++) {
        int place = 0;
        for (int j = 0; j < i; j++)
            place += given[j].log_weight >= given[i].log_weight;
        for (int j = i + 1; j < size; j++)
            place += given[j].log_weight > given[i].log_weight;
        places[place] = given[i];
    }
}

int mx_ranking_sort(mx_ranking *ranking, int current) {
    const struct mx_place *places = ranking->places;
    sort(ranking->places, ranking->size);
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
