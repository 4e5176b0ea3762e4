/* The shuffle, a user's matrix and a user's weights in plain scalar C.
     finite shuffle - CARDS STRIDE SECONDS
     finite matrix - FILE STRIDE SECONDS             Matrix Market, with its entries in row order
     finite KERNEL CANDIDATES FILE STRIDE SECONDS    a weight a line; ties get no care */
#include "plain.h"

enum { MOST_STATES = 1 << 20, MOST_ENTRIES = 1 << 23, MOST_MEMBERS = 1024 };

static void shuffle(int cards) {
    static int deck[MOST_STATES], places[MOST_STATES];
    for (int card = 0; card < cards; card++)
        deck[card] = card;
    for (long draw = 0; drawing(draw); draw++) {
        for (long step = 0; step < stride; step++) {
            int top = deck[0], place = below(cards);
            memmove(deck, deck + 1, place * sizeof *deck);
            deck[place] = top;
        }
        int sequences = 1;
        for (int place = 0; place < cards; place++)
            places[deck[place]] = place;
        for (int card = 1; card < cards; card++)
            sequences += places[card] < places[card - 1];
        record(0, draw, sequences);
        record(1, draw, places[cards - 1]);
    }
}

/* The next number in a file, past any comment; NaN at its end. */
static double number_from(FILE *file) {
    char word[64];
    if (fscanf(file, " %63s", word) != 1)
        return NAN;
    while (word[0] == '%')
        if (fscanf(file, "%*[^\n] %63s", word) != 1)
            return NAN;
    return strtod(word, NULL);
}

/* Bisects the running sums of a row. */
static void matrix(FILE *file) {
    static int ends[MOST_STATES + 1], targets[MOST_ENTRIES];
    static double sums[MOST_ENTRIES];
    number_from(file);
    number_from(file);
    for (int entry = 0, entries = (int)number_from(file); entry < entries; entry++) {
        int row = (int)number_from(file);
        targets[entry] = (int)number_from(file) - 1;
        sums[entry] = number_from(file) + (ends[row] ? sums[entry - 1] : 0);
        ends[row] = entry + 1;
    }
    int state = 0;
    for (long draw = 0; drawing(draw); draw++) {
        for (long step = 0; step < stride; step++) {
            double u = uniform();
            int low = ends[state], high = ends[state + 1] - 1;
            while (low < high) {
                int middle = (low + high) / 2;
                if (u < sums[middle])
                    high = middle;
                else
                    low = middle + 1;
            }
            state = targets[low];
        }
        record(0, draw, state);
    }
}

enum { METROPOLIS, BARKER, HASTINGS, HOBS, HOMS, HOPS, ZDNAM };

/* Member 0 is the current one. HOBS scales the weights to 1, and HOMS to more. */
SPECIALISED int by_weight(const double *w, int size, int homs) {
    double total = 0, least = w[0];
    for (int m = 0; m < size; m++) {
        total += w[m];
        least = w[m] < least ? w[m] : least;
    }
    double x = uniform() * (homs ? total - least : total);
    for (int m = 1; m < size; m++)
        if ((x -= w[m]) < 0)
            return m;
    return 0;
}

static inline void heaviest_first(const double *w, int size, int *order) {
    for (int m = 0; m < size; m++) {
        int p = m;
        for (; p > 0 && w[order[p - 1]] < w[m]; p--)
            order[p] = order[p - 1];
        order[p] = m;
    }
}

static inline int hops(const double *w, int size, const int *order) {
    double x = uniform() * w[0];
    for (int m = 1; m < size; m++)
        x += w[m] < w[0] ? w[m] : 0;
    int p = 0;
    while (p < size - 1 && (x -= w[order[p]]) >= 0)
        p++;
    return order[p];
}

/* One of the places from `first` on, by weight, for x below their total. */
static inline int later(const double *w, int size, const int *order, int first, double x) {
    while (first < size - 1 && (x -= w[order[first]]) >= 0)
        first++;
    return order[first];
}

/* Walks down the order, taking the flows of the current member from x, until x is used up. */
static inline int zdnam(const double *w, int size, const int *order) {
    double after = 0, left = 1, x = uniform() * w[0];
    for (int m = 0; m < size; m++)
        after += w[m];
    for (int p = 0;; p++) {
        int own = order[p] == 0, next = order[p + 1];
        double a = w[order[p]], b = w[next], rest = (after -= a) - b;
        if (a >= after || p == size - 2)
            return !own ? order[p] : x < left * after ? later(w, size, order, p + 1, x / left) : 0;
        if (b >= rest) {
            double between = left * (a + b - rest) / 2, tilt = (a - b) / rest;
            if (!own && next != 0)
                return x < left * w[0] * (1 + tilt) / 2 ? order[p] : next;
            if (x < between)
                return own ? next : order[p];
            return later(w, size, order, p + 2,
                         2 * (x - between) / (left * (own ? 1 + tilt : 1 - tilt)));
        }
        double entry = left * a / after;
        if (own)
            return later(w, size, order, p + 1, x / entry);
        if ((x -= entry * w[0]) < 0)
            return order[p];
        left -= entry;
    }
}

SPECIALISED int pick(size_t kernel, const double *w, int size) {
    static int order[MOST_MEMBERS];
    if (kernel == METROPOLIS)
        return uniform() * w[0] < w[1];
    if (kernel == BARKER)
        return uniform() * (w[0] + w[1]) < w[1];
    if (kernel == HASTINGS)
        return uniform() * (w[0] + w[1]) <
               w[1] * (1 + 0.5 * (w[1] < w[0] ? w[1] / w[0] : w[0] / w[1]));
    if (kernel <= HOMS)
        return by_weight(w, size, kernel == HOMS);
    heaviest_first(w, size, order);
    return kernel == HOPS ? hops(w, size, order) : zdnam(w, size, order);
}

static double weight[MOST_STATES], energy[MOST_STATES];

/* Floyd's method draws the candidates. */
SPECIALISED void weights(size_t kernel, int size, int states) {
    static int others[MOST_MEMBERS];
    static double w[MOST_MEMBERS];
    int state = 0;
    for (long draw = 0; drawing(draw); draw++) {
        for (long step = 0; step < stride; step++) {
            w[0] = weight[state];
            for (int m = 1; m < size; m++) {
                int top = states - 1 - size + m, other = below(top + 1), taken = 0;
                for (int before = 1; before < m; before++)
                    taken |= others[before] == other;
                others[m] = other = taken ? top : other;
                w[m] = weight[other + (other >= state)];
            }
            int member = pick(kernel, w, size);
            if (member > 0)
                state = others[member] + (others[member] >= state);
        }
        record(0, draw, energy[state]);
        record(1, draw, state);
    }
}

static int read_weights(FILE *file) {
    int states = 0;
    double total = 0;
    while (states < MOST_STATES && (weight[states] = number_from(file)) > 0)
        total += weight[states++];
    for (int state = 0; state < states; state++)
        energy[state] = log(total / weight[state]);
    return states;
}

int main(int count, char **arguments) {
    if (count != 6)
        return 2;
    stride = strtol(arguments[4], NULL, 10);
    duration = strtod(arguments[5], NULL);
    if (!strcmp(arguments[1], "shuffle")) {
        shuffle((int)strtol(arguments[3], NULL, 10));
        return finish();
    }
    FILE *file = fopen(arguments[3], "r");
    if (!file)
        return 2;
    int size = (int)strtol(arguments[2], NULL, 10) + 1;
    if (!strcmp(arguments[1], "matrix"))
        matrix(file);
    FOR_THE_NAMED(kernel, arguments[1], "metropolis", "barker", "hastings", "hobs", "homs", "hops",
                  "zdnam")
    weights(kernel, kernel <= HASTINGS ? 2 : size, read_weights(file));
    fclose(file);
    return finish();
}
