#include "models/sk/ladder.h"

enum { NOT_STARTED, OUTWARD, HOMEWARD };
/* The counters are each rung's moves, each rung's swaps with the next, and then these. */
enum { EVEN_ROUNDS, ODD_ROUNDS, ROUND_TRIPS, TOTALS };

size_t mx_sk_state_size(int64_t spins, int rungs) {
    if (rungs == 1)
        return (size_t)spins;
    return mx_sk_spin_bytes(spins, rungs) + rungs * (sizeof(mx_pcg) + sizeof(mx_sk_place)) +
           sizeof(mx_sk_ladder);
}

int mx_sk_ladder_counters(int rungs) {
    return rungs == 1 ? 1 : 2 * rungs + TOTALS;
}

void mx_sk_ladder_start(const mx_sk *sk, void *state, mx_pcg *stream) {
    uint64_t key = mx_pcg_next(stream);
    key = key << 32 | mx_pcg_next(stream);
    mx_sk_ladder *ladder = mx_sk_ladder_of(sk, state);
    for (int r = 0; r < sk->rungs; r++) {
        mx_sk_streams_of(sk, state)[r] = mx_pcg_stream(key ^ stream->increment, "replica", 0, r);
        ladder->places[r] = (mx_sk_place){r, r == 0 ? OUTWARD : NOT_STARTED};
    }
}

void mx_sk_exchange(const mx_sk *sk, mx_sk_ladder *ladder, const int64_t *energies,
                    const float *allowances, uint64_t *counters) {
    const double *beta = sk->parameters->beta.values;
    int rungs = sk->rungs, parity = (int)(ladder->rounds++ & 1);
    uint64_t *swaps = counters + rungs, *totals = swaps + rungs;
    mx_sk_place *places = ladder->places;
    for (int r = parity; r + 1 < rungs; r += 2) {
        /* Metropolis's rule for the product of the rungs' laws, without a branch to mispredict. */
        mx_sk_place lower = places[r], upper = places[r + 1];
        double gap = (double)(energies[lower.replica] - energies[upper.replica]) * sk->unit;
        int swap = (beta[r + 1] - beta[r]) * gap <= allowances[r / 2];
        places[r + swap] = lower;
        places[r + 1 - swap] = upper;
        swaps[r] += swap;
    }
    totals[EVEN_ROUNDS + parity]++;
    totals[ROUND_TRIPS] += places[0].leg == HOMEWARD;
    places[0].leg = OUTWARD;
    places[rungs - 1].leg = places[rungs - 1].leg == NOT_STARTED ? NOT_STARTED : HOMEWARD;
}

void mx_sk_ladder_report(int rungs, int rung, const uint64_t *counters, double chains, double steps,
                         mx_sink *sink) {
    const uint64_t *swaps = counters + rungs, *totals = swaps + rungs;
    double tries = (double)totals[EVEN_ROUNDS + rung % 2], trips = (double)totals[ROUND_TRIPS];
    double rate = rung + 1 < rungs && tries > 0 ? (double)swaps[rung] / tries : NAN;
    mx_put_real(sink, "swap_rate", rate, NULL,
                "The share of exchanges with the next beta that were accepted; NaN at the last");
    mx_mark(sink, "swap_rate", MX_HEADLINE);
    mx_put_real(sink, "round_trips", trips / chains, NULL,
                "Journeys of a replica from the first beta to the last and back, for each ladder");
    mx_mark(sink, "round_trips", MX_HEADLINE);
    mx_put_real(sink, "round_trip_time", trips > 0 ? steps * rungs * chains / trips : NAN, "steps",
                "The time of the run over the round trips of one replica; NaN if there were none");
    if (rate < 0.05)
        mx_put_advice(sink,
                      "Only %.2g%% of the swaps with the next beta succeed: add a beta between.",
                      100 * rate);
}
