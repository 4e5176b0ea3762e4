/* The block samplers on the spin glass in plain scalar C: one chain, cached fields, libm's exp, and
   no care for ties.

       block hobs|homs|hops subcube|star CANDIDATES SPINS BETA STEPS

   prints steps per CPU second; the mean energy per spin goes to standard error. */
#include "../../src/base/pcg.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_SPINS = 4096, MOST = 256 };

static mx_pcg stream = {1234567, 7654321};
static int spins, size, span, star;
static double beta, energy, *couplings, field[MOST_SPINS], spin[MOST_SPINS];

static void flip(int i) {
    energy += 2 * spin[i] * field[i];
    double change = 2 * (spin[i] = -spin[i]);
    for (int j = 0; j < spins; j++)
        field[j] += change * couplings[(size_t)i * spins + j];
}

/* Member 0 is the current one. HOBS scales the weights to 1, and HOMS to more. */
static int by_weight(const double *w, int homs) {
    double total = 0, least = w[0];
    for (int m = 0; m < size; m++) {
        total += w[m];
        least = w[m] < least ? w[m] : least;
    }
    double x = mx_pcg_uniform(&stream) * (homs ? total - least : total);
    for (int m = 1; m < size; m++)
        if ((x -= w[m]) < 0)
            return m;
    return 0;
}

static int hops(const double *w) {
    static int order[MOST];
    double x = mx_pcg_uniform(&stream) * w[0];
    for (int m = 0; m < size; m++) {
        int p = m;
        for (; p > 0 && w[order[p - 1]] < w[m]; p--)
            order[p] = order[p - 1];
        order[p] = m;
        x += w[m] < w[0] ? w[m] : 0;
    }
    int p = 0;
    while (p < size - 1 && (x -= w[order[p]]) >= 0)
        p++;
    return order[p];
}

static double pair(int i, int j) {
    return -4 * couplings[(size_t)i * spins + j] * spin[i] * spin[j];
}

static void step(char kernel) {
    static int sites[MOST_SPINS];
    if (sites[0] == sites[1])
        for (int i = 0; i < spins; i++)
            sites[i] = i;
    for (int i = 0; i < span; i++) {
        int j = i + (int)mx_pcg_below(&stream, (uint32_t)(spins - i)), site = sites[j];
        sites[j] = sites[i];
        sites[i] = site;
    }
    int centre = star ? (int)mx_pcg_below(&stream, (uint32_t)size) : 0;
    static double change[MOST], w[MOST];
    double lowest = change[0] = 0;
    for (int m = 1; m < size; m++) {
        int i = sites[star ? m - 1 : __builtin_ctz((unsigned)m)];
        change[m] = 2 * spin[i] * field[i];
        if (!star) {
            change[m] += change[m & (m - 1)];
            for (int rest = m & (m - 1); rest; rest &= rest - 1)
                change[m] += pair(i, sites[__builtin_ctz((unsigned)rest)]);
        } else if (centre > 0 && m != centre) {
            int c = sites[centre - 1];
            change[m] += 2 * spin[c] * field[c] + pair(i, c);
        }
        lowest = change[m] < lowest ? change[m] : lowest;
    }
    for (int m = 0; m < size; m++)
        w[m] = exp(beta * (lowest - change[m]));
    int member = kernel == 'p' ? hops(w) : by_weight(w, kernel == 'm');
    for (int i = 0; i < span && member > 0; i++)
        if (star ? i + 1 == member || i + 1 == centre : member >> i & 1)
            flip(sites[i]);
}

static void make_instance(void) {
    for (int i = 0; i < spins; i++) {
        spin[i] = 1;
        for (int j = 0; j < i; j++) {
            double radius = sqrt(-2 * log(mx_pcg_uniform(&stream)) / spins);
            double value = radius * cos(2 * M_PI * mx_pcg_uniform(&stream));
            couplings[(size_t)i * spins + j] = couplings[(size_t)j * spins + i] = value;
            field[i] += value;
            field[j] += value;
            energy -= value;
        }
    }
}

int main(int count, char **arguments) {
    if (count == 7 && strlen(arguments[1]) == 4) {
        star = !strcmp(arguments[2], "star");
        size = (int)strtol(arguments[3], NULL, 10) + 1;
        spins = (int)strtol(arguments[4], NULL, 10);
    }
    if (size < 2 || size > MOST || spins < 2 || spins > MOST_SPINS ||
        (span = star ? size - 1 : __builtin_ctz((unsigned)size)) > spins ||
        !(couplings = calloc((size_t)spins * spins, sizeof *couplings))) {
        fputs("usage: block hobs|homs|hops subcube|star CANDIDATES SPINS BETA STEPS\n", stderr);
        return 2;
    }
    beta = strtod(arguments[5], NULL);
    long steps = (long)strtod(arguments[6], NULL);
    make_instance();
    for (long t = 0; t < 50L * spins; t++)
        step(arguments[1][2]);
    double sum = 0, start = (double)clock();
    for (long t = 0; t < steps; t++) {
        step(arguments[1][2]);
        sum += energy;
    }
    printf("%.4g\n", (double)steps * CLOCKS_PER_SEC / ((double)clock() - start));
    fprintf(stderr, "energy %.4f\n", sum / (double)steps / spins);
    return 0;
}
