/* Neal's zero-self downward nested antithetic modification of Gibbs sampling, averaged over the
   orders of ties. From the heaviest down, each place sends all that it has left to the later ones,
   in proportion to their weights. The last two to do so share the rest out, so that none stays. */
#include "samplers/ranking.h"

/* The flow between places p < q is entry[p] w_q, and `extra` more if p = closer and q = p + 1. */
typedef struct {
    double entry[MX_MAX_BLOCK];
    int closer;
    double extra;
    double kept; /* by the heaviest, if it outweighs all the others together */
} flows;

static void find_flows(const double *w, int size, flows *out) {
    double after[MX_MAX_BLOCK], left = 1;
    after[size - 1] = out->entry[size - 1] = 0;
    for (int p = size - 1; p > 0; p--) {
        after[p - 1] = after[p] + w[p];
        out->entry[p - 1] = 0;
    }
    int p = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.*): every member has been filled in
    for (; w[p + 1] < after[p + 1] && w[p] - w[p + 1] < after[p + 1]; p++) {
        out->entry[p] = left * w[p] / after[p];
        left -= out->entry[p];
    }
    double lead = w[p] - w[p + 1], rest = after[p + 1];
    double tilt = lead >= rest * (1 - MX_RESIDUE) ? 1 : lead / rest;
    out->entry[p] = left * (1 + tilt) / 2;
    out->entry[p + 1] = left * (1 - tilt) / 2;
    out->closer = p;
    out->extra = out->entry[p + 1] * (w[p + 1] - rest);
    out->kept = p == 0 && lead - rest > MX_RESIDUE ? lead - rest : 0;
}

/* Gives each place the mean weight of its class, which exact ties keep to the last bit. */
static void level_ties(const mx_ranking *ranking, double *w) {
    for (int c = 0; c < ranking->classes; c++) {
        int first = ranking->first[c], end = ranking->first[c + 1];
        double top = ranking->places[first].weight, deficit = 0;
        for (int p = first; p < end; p++)
            deficit += top - ranking->places[p].weight;
        for (int p = first; p < end; p++)
            w[p] = top - deficit / (end - first);
    }
}

void mx_zdnam_classes(const mx_ranking *ranking, int from, double *to) {
    double w[MX_MAX_BLOCK];
    flows f;
    level_ties(ranking, w);
    find_flows(w, ranking->size, &f);

    int first = ranking->first[from], end = ranking->first[from + 1], own_later = end - first;
    double own_entries = 0; /* of the places of `from` that came before */
    for (int c = 0; c < ranking->classes; c++) {
        double flow = c == 0 && from == 0 ? f.kept : 0;
        for (int q = ranking->first[c]; q < ranking->first[c + 1]; q++) {
            own_later -= c == from;
            flow += own_entries * w[q] + f.entry[q] * own_later * w[first];
            own_entries += c == from ? f.entry[q] : 0;
            int partner = q == f.closer ? q + 1 : q == f.closer + 1 ? q - 1 : -1;
            flow += partner >= first && partner < end ? f.extra : 0;
        }
        to[c] = flow / ranking->mass[from];
    }
}
