/* Plain scalar loops: one chain, pcg32, libm, nothing measured. Prints steps per CPU second.
     toys walk|lifted-walk SITES STEPS
     toys metropolis|lifted|zig-zag BETA STEPS
     toys rods RODS STEPS */
#include "../../src/base/pcg.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static mx_pcg stream = {1, 1};

static double walk(int lifted, int sites, long steps) {
    int x = 0, direction = 1;
    for (; steps > 0; steps--) {
        if (!lifted)
            direction = mx_pcg_uniform(&stream) < 0.5 ? -1 : 1;
        if (x + direction >= 0 && x + direction < sites)
            x += direction;
        else
            direction = -direction;
        if (lifted && mx_pcg_uniform(&stream) < 1.0 / sites)
            direction = -direction;
    }
    return x;
}

static double potential(double x) {
    return x * x / 2 + x * x * x * x / 4;
}

static double metropolis(int lifted, double beta, long steps) {
    double x = 0, direction = 1, reach = 2 / fmax(sqrt(beta), sqrt(sqrt(beta)));
    for (; steps > 0; steps--) {
        double u = mx_pcg_uniform(&stream),
               trial = x + reach * (lifted ? direction * u : 2 * u - 1);
        double rise = potential(trial) - potential(x);
        if (rise <= 0 || mx_pcg_uniform(&stream) < exp(-beta * rise))
            x = trial;
        else
            direction = -direction;
    }
    return x;
}

static double zig_zag(double beta, long steps) {
    double x = 0, direction = 1, turn = 1, interval = 0.5 / fmax(sqrt(beta), sqrt(sqrt(beta)));
    for (; steps > 0; steps--) {
        double left = interval;
        while (turn - direction * x < left) {
            left -= turn - direction * x;
            x = direction * turn;
            direction = -direction;
            turn = sqrt(sqrt(1 - 4 * log(mx_pcg_uniform(&stream)) / beta) - 1);
        }
        x += direction * left;
    }
    return x;
}

static double rods(int count, long steps) {
    static double gap[1 << 20];
    for (int i = 0; i < count; i++)
        gap[i] = 1;
    for (; steps > 0; steps--) {
        double distance = 4 * mx_pcg_uniform(&stream) - 2;
        int rod = (int)mx_pcg_below(&stream, (uint32_t)count), behind = (rod ? rod : count) - 1;
        if (distance <= gap[rod] && -distance <= gap[behind]) {
            gap[rod] -= distance;
            gap[behind] += distance;
        }
    }
    return gap[0];
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    double parameter = strtod(argv[2], NULL);
    long steps = (long)strtod(argv[3], NULL);
    int lifted = strncmp(argv[1], "lifted", 6) == 0;
    double end = strstr(argv[1], "walk")      ? walk(lifted, (int)parameter, steps)
                 : strstr(argv[1], "zig-zag") ? zig_zag(parameter, steps)
                 : strstr(argv[1], "rods")    ? rods((int)parameter, steps)
                                              : metropolis(lifted, parameter, steps);
    printf("%.4g\n", (double)steps / ((double)clock() / CLOCKS_PER_SEC));
    fprintf(stderr, "ended at %g\n", end);
    return 0;
}
