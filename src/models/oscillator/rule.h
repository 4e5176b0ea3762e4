/* The oscillator's algorithms, written once for one chain and for a vector of chains. The file that
   includes this one first defines:

     real, truth, randomness     a number, the outcome of a comparison, and a random stream
     uniform(stream, active)     a draw on (0, 1); a stream moves on only where `active` holds
     choose(truth, yes, no), any(truth), logarithm(x), exponential(x), root(x), whole_part(x)

   Truths combine by & and |, and `not` negates one. Below, d means new minus old. */
#ifndef MX_OSCILLATOR_RULE_H
#define MX_OSCILLATOR_RULE_H

#include "models/oscillator/oscillator.h"

typedef struct {
    real x;
    real velocity; /* the direction +-1 of a lifted chain; any number under the thermostat */
    real event;    /* zig-zags: the value of velocity * x at the next event, */
    real chance;   /* and the probability of reversing there */
} particle;

#define NUMBER(value) ((real){0} + (value))
#define ALWAYS (NUMBER(0) == 0)
#define not(truth) ((truth) == 0)

MX_INLINE real larger(real a, real b) {
    return choose(a > b, a, b);
}

MX_INLINE real quadratic(real x) {
    return x * x / 2;
}

MX_INLINE real quartic(real x) {
    return (x * x) * (x * x) / 4;
}

/* A thermal energy. A rise dU is below it with the probability min(1, exp(-beta dU)). */
MX_INLINE real budget(const mx_oscillator *model, randomness *stream, truth active) {
    return logarithm(uniform(stream, active)) * -model->temperature;
}

/* The piecewise linear bound on U, whose slope is m + m^3 on m - 1 <= |x| < m. */
MX_INLINE real bound(real x) {
    real distance = larger(x, -x), m = whole_part(distance) + 1, below = (m - 1) * m / 2;
    return below + below * below + (distance - (m - 1)) * (m + m * m * m);
}

MX_INLINE truth accepts(const mx_oscillator *model, int algorithm, real x, real trial,
                        randomness *stream) {
    real d2 = quadratic(trial) - quadratic(x), d4 = quartic(trial) - quartic(x), zero = {0};
    if (algorithm == MX_BOUNDED_LIFTED) { /* by the bound at once, or else by what is left */
        real q = exponential(larger(bound(trial) - bound(x), zero) * -model->beta);
        real p = exponential(larger(d2 + d4, zero) * -model->beta);
        truth at_once = uniform(stream, ALWAYS) < q;
        return at_once | (uniform(stream, not(at_once)) * (1 - q) >= 1 - p);
    }
    real energy = budget(model, stream, ALWAYS);
    if (algorithm == MX_FACTORIZED) /* the product of the factors' probabilities */
        return larger(d2, zero) + larger(d4, zero) < energy;
    if (algorithm == MX_CONSENSUS || algorithm == MX_LIFTED_FACTORIZED) /* each factor may veto */
        return (d2 < energy) & (d4 < budget(model, stream, ALWAYS));
    return d2 + d4 < energy;
}

/* Metropolis and its kin. A lifted chain moves in its direction, and reverses when refused. */
MX_INLINE truth attempt(const mx_oscillator *model, int algorithm, particle *p,
                        randomness *stream) {
    bool lifted = algorithm >= MX_LIFTED;
    real u = uniform(stream, ALWAYS);
    real trial = p->x + model->step_size * (lifted ? p->velocity * u : 2 * u - 1);
    truth accepted = accepts(model, algorithm, p->x, trial, stream);
    p->x = choose(accepted, trial, p->x);
    if (lifted)
        p->velocity = choose(accepted, p->velocity, -p->velocity);
    return accepted;
}

/* Finds a zig-zag's next event. The way downhill is free, so the climb starts at r. */
MX_INLINE void plan_event(const mx_oscillator *model, int algorithm, particle *p, truth active,
                          randomness *stream) {
    real r = larger(p->velocity * p->x, NUMBER(0)), energy = budget(model, stream, active);
    real y, chance = NUMBER(1);
    if (algorithm == MX_ZIG_ZAG) { /* U(y) = U(r) + energy */
        real top = 4 * (quadratic(r) + quartic(r) + energy);
        y = root(top / (root(1 + top) + 1));
    } else if (algorithm == MX_FACTORIZED_ZIG_ZAG) {
        real y2 = root(2 * (quadratic(r) + energy));
        real y4 = root(root(4 * (quartic(r) + budget(model, stream, active))));
        y = choose(y2 < y4, y2, y4);
    } else { /* an event of the bound is real with the ratio of the slopes */
        real m = whole_part(r) + 1, m3 = m * m * m;
        truth by_quadratic = ALWAYS;
        y = r + energy / (m + m3);
        if (algorithm == MX_BOUNDED_FACTORIZED_ZIG_ZAG) {
            real y2 = r + energy / m, y4 = r + budget(model, stream, active) / m3;
            by_quadratic = y2 < y4;
            y = choose(by_quadratic, y2, y4);
        } else if (algorithm == MX_BUNDLED_ZIG_ZAG) {
            by_quadratic = uniform(stream, active) * (m + m3) < m;
        }
        chance = algorithm == MX_BOUNDED_ZIG_ZAG ? (y + y * y * y) / (m + m3)
                                                 : choose(by_quadratic, y / m, y * y * y / m3);
        chance = choose(y > m, NUMBER(0), chance); /* at m the slope changes, and nothing else */
        y = choose(y > m, m, y);
    }
    p->event = choose(active, y, p->event);
    p->chance = choose(active, chance, p->chance);
}

MX_INLINE real way_to_event(const particle *p) {
    return p->event - p->velocity * p->x;
}

/* Goes to the event, where `arrives` holds, and takes the way there from the time that is left. */
MX_INLINE void meet_event(const mx_oscillator *model, int algorithm, particle *p, real *time,
                          truth arrives, randomness *stream) {
    *time = choose(arrives, *time - way_to_event(p), *time);
    p->x = choose(arrives, p->velocity * p->event, p->x);
    truth reverses = arrives;
    if (algorithm >= MX_BOUNDED_ZIG_ZAG)
        reverses = arrives & (uniform(stream, arrives) < p->chance);
    p->velocity = choose(reverses, -p->velocity, p->velocity);
    plan_event(model, algorithm, p, arrives, stream);
}

MX_INLINE real position_after(const particle *p, real time) {
    return p->x + p->velocity * time;
}

/* Travels at unit speed for the time step_size. Only equal times sample the Boltzmann law. */
MX_INLINE void zig_zag(const mx_oscillator *model, int algorithm, particle *p, randomness *stream) {
    real time = NUMBER(model->step_size);
    /* Among many chains one nearly always has an event, and a branch would only mispredict. */
    for (bool eager = sizeof(real) > 2 * sizeof(double);; eager = false) {
        truth arrives = way_to_event(p) < time;
        if (!eager && !any(arrives))
            break;
        meet_event(model, algorithm, p, &time, arrives, stream);
    }
    p->x = position_after(p, time);
}

/* Draws from the quadratic factor, by the polar method, until the quartic one agrees. */
MX_INLINE real draw_directly(const mx_oscillator *model, randomness *stream) {
    real x = {0};
    for (truth wanted = ALWAYS; any(wanted);) {
        real a = 2 * uniform(stream, wanted) - 1;
        real b = 2 * uniform(stream, wanted) - 1;
        real square = a * a + b * b, cost = -2 * model->temperature * logarithm(square);
        x = choose(wanted, a * root(larger(cost, NUMBER(0)) / square), x);
        wanted = wanted & ((square >= 1) | (quartic(x) >= budget(model, stream, wanted)));
    }
    return x;
}

/* A leapfrog step of Newton's law. At x = 0, with probability 1/2, a heat bath throws the particle
   back with a thermal energy. */
MX_INLINE void thermostat(const mx_oscillator *model, particle *p, randomness *stream) {
    double dt = model->step_size;
    real v = p->velocity - (p->x + p->x * p->x * p->x) * (dt / 2), x = p->x + v * dt;
    truth crosses = x * p->x < 0;
    if (any(crosses)) {
        truth thrown = crosses & (uniform(stream, crosses) < 0.5);
        real speed = root(2 * budget(model, stream, crosses)), back = choose(v > 0, -speed, speed);
        x = choose(thrown, back * (x / v), x);
        v = choose(thrown, back, v);
    }
    p->x = x;
    p->velocity = v - (x + x * x * x) * (dt / 2);
}

/* One step. Returns whether the particle moved. */
MX_INLINE truth oscillator_step(const mx_oscillator *model, int algorithm, particle *p,
                                randomness *stream) {
    if (algorithm < MX_ZIG_ZAG)
        return attempt(model, algorithm, p, stream);
    if (algorithm == MX_DIRECT)
        p->x = draw_directly(model, stream);
    else if (algorithm == MX_THERMOSTAT)
        thermostat(model, p, stream);
    else
        zig_zag(model, algorithm, p, stream);
    return ALWAYS;
}

#endif
