/* The walks, the oscillator and the rods in plain scalar C, with their default settings.
     toys walk walk|lifted-walk SITES STRIDE SECONDS
     toys oscillator ALGORITHM BETA STRIDE SECONDS
     toys rods ALGORITHM RODS STRIDE SECONDS
     toys generator - - STRIDE SECONDS     draws alone, each waiting for the one before */
#include "plain.h"

static void generator(void) {
    for (long draw = 0; drawing(draw); draw++) {
        for (long step = 1; step < stride; step++)
            mx_pcg_next(&stream);
        record(0, draw, uniform());
    }
}

SPECIALISED void walk(int lifted, int sites) {
    int x = 0, direction = 1;
    double reversal = 1.0 / sites;
    for (long draw = 0; drawing(draw); draw++) {
        for (long step = 0; step < stride; step++) {
            if (!lifted)
                direction = uniform() < 0.5 ? -1 : 1;
            if (x + direction >= 0 && x + direction < sites)
                x += direction;
            else
                direction = -direction;
            if (lifted && uniform() < reversal)
                direction = -direction;
        }
        record(0, draw, x);
    }
}

// clang-format off
enum { METROPOLIS, FACTORIZED, CONSENSUS, LIFTED, LIFTED_FACTORIZED, BOUNDED_LIFTED, ZIG_ZAG,
       FACTORIZED_ZIG_ZAG, BOUNDED_ZIG_ZAG, BOUNDED_FACTORIZED_ZIG_ZAG, BUNDLED_ZIG_ZAG, DIRECT,
       THERMOSTAT };
// clang-format on

typedef struct {
    double beta, width, x, velocity, event, chance;
} particle;

static inline int passes(const particle *p, double rise) {
    return rise <= 0 || uniform() < exp(-p->beta * rise);
}

static inline double energy(const particle *p) {
    return -log(uniform()) / p->beta;
}

static inline double bound(double x) {
    double m = floor(fabs(x)) + 1, sum = (m - 1) * m / 2;
    return sum + sum * sum + (fabs(x) - (m - 1)) * (m + m * m * m);
}

SPECIALISED int accepts(size_t algorithm, const particle *p, double y) {
    double x = p->x, d2 = (y * y - x * x) / 2, d4 = (y * y * y * y - x * x * x * x) / 4;
    if (algorithm == FACTORIZED)
        return passes(p, (d2 > 0 ? d2 : 0) + (d4 > 0 ? d4 : 0));
    if (algorithm == CONSENSUS || algorithm == LIFTED_FACTORIZED)
        return passes(p, d2) && passes(p, d4);
    if (algorithm != BOUNDED_LIFTED)
        return passes(p, d2 + d4);
    double rise = bound(y) - bound(x), q = rise > 0 ? exp(-p->beta * rise) : 1;
    return q == 1 || uniform() < q || uniform() * (1 - q) >= 1 - exp(-p->beta * (d2 + d4));
}

SPECIALISED void plan_event(size_t algorithm, particle *p) {
    if (algorithm == ZIG_ZAG) {
        p->event = sqrt(sqrt(1 + 4 * energy(p)) - 1);
    } else if (algorithm == FACTORIZED_ZIG_ZAG) {
        double y2 = sqrt(2 * energy(p)), y4 = sqrt(sqrt(4 * energy(p)));
        p->event = y2 < y4 ? y2 : y4;
    } else {
        double r = p->velocity * p->x > 0 ? p->velocity * p->x : 0, m = floor(r) + 1;
        double m3 = m * m * m, y;
        int quadratic = 0;
        if (algorithm == BOUNDED_FACTORIZED_ZIG_ZAG) {
            double y2 = r + energy(p) / m, y4 = r + energy(p) / m3;
            y = (quadratic = y2 < y4) ? y2 : y4;
        } else {
            y = r + energy(p) / (m + m3);
            quadratic = algorithm == BUNDLED_ZIG_ZAG && uniform() * (m + m3) < m;
        }
        p->event = y > m ? m : y;
        p->chance = y > m                          ? 0
                    : algorithm == BOUNDED_ZIG_ZAG ? (y + y * y * y) / (m + m3)
                    : quadratic                    ? y / m
                                                   : y * y * y / m3;
    }
}

SPECIALISED void zig_zag(size_t algorithm, particle *p) {
    double left = p->width / 2;
    while (p->event - p->velocity * p->x < left) {
        left -= p->event - p->velocity * p->x;
        p->x = p->velocity * p->event;
        if (algorithm < BOUNDED_ZIG_ZAG || uniform() < p->chance)
            p->velocity = -p->velocity;
        plan_event(algorithm, p);
    }
    p->x += p->velocity * left;
}

static inline void direct(particle *p) {
    for (;;) {
        double a = 2 * uniform() - 1, b = 2 * uniform() - 1, square = a * a + b * b;
        if (square >= 1)
            continue;
        double x = p->x = a * sqrt(-2 * log(square) / (square * p->beta));
        if (passes(p, x * x * x * x / 4))
            return;
    }
}

static inline void thermostat(particle *p, double dt) {
    double v = p->velocity - (p->x + p->x * p->x * p->x) * (dt / 2), x = p->x + v * dt;
    if (x * p->x < 0 && uniform() < 0.5) {
        double back = copysign(sqrt(2 * energy(p)), -v);
        x *= back / v;
        v = back;
    }
    p->x = x;
    p->velocity = v - (x + x * x * x) * (dt / 2);
}

SPECIALISED void oscillator(size_t algorithm, double beta) {
    particle p = {beta, 1 / fmax(sqrt(beta), sqrt(sqrt(beta))), 0, 1, 0.5, 1};
    double dt = 0.01 * p.width * sqrt(beta);
    for (long draw = 0; drawing(draw); draw++) {
        for (long step = 0; step < stride; step++) {
            if (algorithm < ZIG_ZAG) {
                double u = uniform();
                double y = p.x + 2 * p.width * (algorithm >= LIFTED ? p.velocity * u : 2 * u - 1);
                if (accepts(algorithm, &p, y))
                    p.x = y;
                else
                    p.velocity = -p.velocity;
            } else if (algorithm < DIRECT) {
                zig_zag(algorithm, &p);
            } else if (algorithm == DIRECT) {
                direct(&p);
            } else {
                thermostat(&p, dt);
            }
        }
        record(0, draw, p.x * p.x);
        record(1, draw, p.x);
        record(2, draw, p.x * p.x * p.x * p.x);
    }
}

enum { BOTH_WAYS, FORWARD, POINTED, EVENT_CHAIN, FACTOR_FIELD };
static double gap[1000000]; /* rods and mean gaps have length 1 */

static inline int try_move(int rods, int rod, double distance) {
    int behind = (rod ? rod : rods) - 1;
    if (distance > gap[rod] || -distance > gap[behind])
        return 0;
    gap[rod] -= distance;
    gap[behind] += distance;
    return 1;
}

SPECIALISED int travel(int rods, int rod, double time, double field) {
    for (;;) {
        double pullback = field > 0 ? -log(uniform()) / field : INFINITY;
        double way = gap[rod] < pullback ? gap[rod] : pullback;
        int contact = way == gap[rod];
        try_move(rods, rod, way < time ? way : time);
        if (way >= time)
            return rod;
        time -= way;
        rod = contact ? (rod + 1 == rods ? 0 : rod + 1) : (rod ? rod : rods) - 1;
    }
}

static void measure_rods(int rods, long draw) {
    double x = 0, real = 0, imaginary = 0, gaps = 0, wave = M_PI / rods;
    for (int rod = 0; rod < rods; rod++) {
        real += cos(wave * x);
        imaginary += sin(wave * x);
        gaps += gap[rod] * gap[rod];
        x += 1 + gap[rod];
    }
    record(0, draw, (real * real + imaginary * imaginary) / rods);
    record(1, draw, gaps / rods);
}

SPECIALISED void hard_rods(size_t algorithm, int rods) {
    double sum = 0, redraw = 1.0 / rods, field = 1 - 0.5 / rods;
    for (int rod = 0; rod < rods; rod++)
        sum += gap[rod] = -log(uniform());
    for (int rod = 0; rod < rods; rod++)
        gap[rod] *= rods / sum;
    int pointer = 0;
    for (long draw = 0; drawing(draw); draw++) {
        for (long step = 0; step < stride; step++) {
            double distance = 2 * uniform();
            if (algorithm <= FORWARD)
                try_move(rods, below(rods), algorithm == FORWARD ? distance : 2 * distance - 2);
            else if (algorithm >= EVENT_CHAIN)
                pointer = travel(rods, pointer, distance, algorithm == FACTOR_FIELD ? field : 0);
            else if (!try_move(rods, pointer, distance))
                pointer = pointer + 1 == rods ? 0 : pointer + 1;
            if ((algorithm == POINTED || algorithm == EVENT_CHAIN) && uniform() < redraw)
                pointer = below(rods);
        }
        measure_rods(rods, draw);
    }
}

int main(int count, char **arguments) {
    if (count != 6)
        return 2;
    const char *model = arguments[1], *name = arguments[2];
    double parameter = strtod(arguments[3], NULL);
    stride = strtol(arguments[4], NULL, 10);
    duration = strtod(arguments[5], NULL);
    if (!strcmp(model, "generator")) {
        generator();
    } else if (!strcmp(model, "walk")) {
        FOR_THE_NAMED(lifted, name, "walk", "lifted-walk") walk((int)lifted, (int)parameter);
    } else if (!strcmp(model, "rods")) {
        FOR_THE_NAMED(algorithm, name, "metropolis", "forward", "lifted", "event-chain",
                      "factor-field")
        hard_rods(algorithm, (int)parameter);
    } else {
        FOR_THE_NAMED(algorithm, name, "metropolis", "factorized", "consensus", "lifted",
                      "lifted-factorized", "bounded-lifted", "zig-zag", "factorized-zig-zag",
                      "bounded-zig-zag", "bounded-factorized-zig-zag", "bundled-zig-zag", "direct",
                      "thermostat")
        oscillator(algorithm, parameter);
    }
    return finish();
}
