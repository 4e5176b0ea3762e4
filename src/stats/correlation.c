#include "stats/correlation.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_GROUPS = 64,
    FIRST_LAG = 4, /* each level above 0 serves the lags from this to twice this, an octave */
    NARROWEST = 2,
    LEAST_PAIRS = 16,   /* for a lag to be tested */
    DRAWS_IN_ALL = 50,  /* for each flat lag of a window, which keeps tau's error under a third */
    DRAWS_IN_CHAIN = 4, /* likewise, in the longest chain */
    MODEL_WEIGHT = 8    /* the formula for tau's error counts as this many groups of chains */
};

/* Standard deviations that make a correlation real: next to the known memory, anywhere in reach of
   a window, and so far out that the chains must be called too short. */
static const double ADJOINING = 2.5, DISTANT = 4, CONDEMNING = 6;
/* A window's flat part covers this many memories, and this many taus. */
static const double MEMORIES = 1.5, TAUS = 3;

static void add_lagged(mx_lagged *sum, const mx_lagged *part, double sign) {
    for (int lag = 0; lag < MX_LAGS; lag++) {
        sum->product[lag] += sign * part->product[lag];
        sum->pairs[lag] += sign * part->pairs[lag];
    }
}

mx_correlation mx_correlation_of(const mx_series *const *chains, size_t count, double mean,
                                 mx_pool *pool) {
    mx_correlation all = {.groups = (int)MX_MIN(count, MOST_GROUPS)};
    int64_t longest = 0;
    for (size_t c = 0; c < count; c++) {
        all.draws += (double)mx_series_count(chains[c]);
        longest = MX_MAX(longest, mx_series_count(chains[c]));
    }
    all.longest = (double)longest;
    all.levels = mx_series_levels(longest);
    all.total = mx_new(pool, mx_lagged, (all.groups + 1) * all.levels);
    all.group = all.total + all.levels;
    for (size_t c = 0; c < count; c++)
        mx_series_correlate(chains[c], mean, all.group + c % MOST_GROUPS * all.levels);
    for (int g = 0; g < all.groups; g++)
        for (int k = 0; k < all.levels; k++)
            add_lagged(&all.total[k], &all.group[g * all.levels + k], 1);
    return all;
}

static double draws_for(const mx_correlation *all, double flat_draws) {
    return flat_draws * MX_MAX(DRAWS_IN_CHAIN, DRAWS_IN_ALL * all->longest / all->draws);
}

static void normalise(const mx_lagged *level, double rho[MX_LAGS]) {
    for (int lag = 0; lag < MX_LAGS; lag++)
        rho[lag] = mx_covariance(level, lag) / mx_covariance(level, 0);
}

/* The standard deviation of the sum of rho over `width` lags from `from`, if it vanishes there and
   beyond. Bartlett: the variance is the sum of squares of rho convolved with that band, over n. */
static double band_noise(const mx_lagged *level, const double *rho, int from, int width) {
    double running = 0, squares = 0;
    for (int end = 1 - from; end < from + width - 1; end++) {
        int leaving = end - width;
        running += (end < from ? rho[abs(end)] : 0) - (leaving > -from ? rho[abs(leaving)] : 0);
        squares += running * running;
    }
    return sqrt(squares / level->pairs[from + width / 2]);
}

static double band_sum(const double *rho, int from, int width) {
    double sum = 0;
    for (int lag = from; lag < from + width; lag++)
        sum += rho[lag];
    return sum;
}

static double band_score(const mx_lagged *level, const double *rho, int from, int width) {
    if (level->pairs[from + width - 1] < LEAST_PAIRS)
        return 0;
    return fabs(band_sum(rho, from, width)) / band_noise(level, rho, from, width);
}

/* Each lag is tested alone, which finds an oscillation, and with the octave that it opens, which
   finds a weak slow mode. */
mx_memory mx_memory_of(const mx_correlation *all) {
    mx_memory memory = {0};
    for (int k = 0; k < all->levels; k++) {
        const mx_lagged *level = &all->total[k];
        double rho[MX_LAGS];
        normalise(level, rho);
        for (int lag = k ? FIRST_LAG : 1; lag < 2 * FIRST_LAG; lag++) {
            double draws = ldexp(lag, k);
            double needed = draws <= 2 * memory.draws                          ? ADJOINING
                            : draws_for(all, MEMORIES * draws) <= all->longest ? DISTANT
                                                                               : CONDEMNING;
            if (band_score(level, rho, lag, 1) > needed ||
                band_score(level, rho, lag, lag) > needed)
                memory = (mx_memory){.level = k, .lag = lag, .draws = draws};
        }
    }
    return memory;
}

static double weight(mx_window window, int lag) {
    return lag <= window.flat ? 1 : MX_MAX(0, 2 - (double)lag / window.flat);
}

/* The sum of the autocovariance over all draws, both ways. Measuring from the estimated mean lowers
   each covariance by that mean's variance, which the divisor makes up for. */
static double windowed_sum(const mx_lagged *level, mx_window window) {
    double sum = mx_covariance(level, 0);
    for (int lag = 1; lag < 2 * window.flat; lag++)
        sum += 2 * weight(window, lag) * mx_covariance(level, lag);
    return ldexp(sum, -window.level) / (1 - MX_MIN(0.5, 3.0 * window.flat / level->pairs[0]));
}

static double variance_of(const mx_lagged *draws, double sum) {
    return mx_covariance(draws, 0) + sum / draws->pairs[0];
}

static double tau_of(const mx_lagged *draws, const mx_lagged *level, mx_window window) {
    double sum = windowed_sum(level, window);
    return sum / (2 * variance_of(draws, sum));
}

static double flat_draws(mx_window window) {
    return ldexp(window.flat, window.level);
}

static mx_window wider(mx_window window) {
    if (++window.flat == 2 * FIRST_LAG)
        return (mx_window){.level = window.level + 1, .flat = FIRST_LAG};
    return window;
}

mx_window mx_window_for(const mx_correlation *all, mx_memory memory) {
    for (mx_window window = {.flat = NARROWEST};; window = wider(window)) {
        double tau = tau_of(all->total, &all->total[window.level], window);
        double wanted = MX_MAX(MEMORIES * memory.draws, TAUS * tau);
        bool covers = flat_draws(window) >= wanted;
        window.draws_wanted =
            draws_for(all, covers ? flat_draws(window) : MX_MAX(wanted, flat_draws(wider(window))));
        if (covers || draws_for(all, flat_draws(wider(window))) > all->longest)
            return window;
    }
}

/* The variance of windowed_sum for a Gaussian series: 2/n times the sum of squares of the
   autocovariance convolved with the window. */
static double gaussian_noise(const mx_lagged *level, mx_window window) {
    int reach = 2 * window.flat;
    double tapered[MX_LAGS], weights[3 * MX_LAGS] = {0}, squares = 0;
    for (int lag = 0; lag < reach; lag++) {
        weights[lag] = weight(window, lag);
        tapered[lag] = weights[lag] * mx_covariance(level, lag);
    }
    for (int at = 0; at < 2 * reach; at++) {
        double sum = 0;
        for (int lag = 1 - reach; lag < reach; lag++)
            sum += tapered[abs(lag)] * weights[abs(at - lag)];
        squares += (at ? 2 : 1) * sum * sum;
    }
    return ldexp(2 * squares / level->pairs[window.flat], -2 * window.level);
}

/* The sum of rho^2 over all draws, both ways. */
static double squared_correlation(const mx_correlation *all, mx_window window) {
    double sum = 1, variance = mx_covariance(all->total, 0);
    for (int k = 0; k <= window.level; k++) {
        int end = k < window.level ? 2 * FIRST_LAG : window.flat;
        for (int lag = k ? FIRST_LAG : 1; lag < end; lag++) {
            double rho = ldexp(mx_covariance(&all->total[k], lag), -2 * k) / variance;
            sum += ldexp(2 * rho * rho, k);
        }
    }
    return sum;
}

/* The variance of tau, a ratio of two correlated sums. A series whose variance fluctuates more than
   a Gaussian one's, such as a structure factor, has that much more noise in its tau. */
static double modelled_variance(const mx_correlation *all, mx_window window, mx_integral integral,
                                double noise, double spread) {
    double tau = integral.tau, gaussian = 2 * squared_correlation(all, window) / all->draws;
    double of_sum = noise / (4 * integral.variance * integral.variance);
    double of_ratio = of_sum + tau * tau * (gaussian - 8 * tau / all->draws);
    double excess = MX_MAX(0, spread - gaussian) * (tau - 0.5) * (tau - 0.5);
    return MX_MAX(of_ratio, of_sum / 4) + excess;
}

static double jackknife_variance(const mx_correlation *all, mx_window window, double tau) {
    double sum = 0, squares = 0, n = all->groups;
    for (int g = 0; g < all->groups; g++) {
        mx_lagged draws = all->total[0], level = all->total[window.level];
        add_lagged(&draws, &all->group[g * all->levels], -1);
        add_lagged(&level, &all->group[g * all->levels + window.level], -1);
        double change = tau_of(&draws, &level, window) - tau;
        sum += change;
        squares += change * change;
    }
    return (n - 1) / n * (squares - sum * sum / n);
}

/* The variance of the mean counts each pair that the chains have, so it is right for short ones. */
static double finite_sum(const mx_lagged *level, mx_window window) {
    double sum = level->product[0], pairs = level->pairs[0], n = level->pairs[0];
    for (int lag = 1; lag < 2 * window.flat; lag++) {
        sum += 2 * weight(window, lag) * level->product[lag];
        pairs += 2 * weight(window, lag) * level->pairs[lag];
    }
    return ldexp(sum, -window.level) / (n - MX_MIN(n / 2, pairs / n));
}

mx_integral mx_integrate(const mx_correlation *all, mx_window window, double spread) {
    const mx_lagged *level = &all->total[window.level];
    double sum = windowed_sum(level, window), noise = gaussian_noise(level, window);
    mx_integral integral = {.variance = variance_of(all->total, sum)};
    integral.tau = sum / (2 * integral.variance);
    /* Where anticorrelations cancel the sum, its noise is all that can be said of it. */
    integral.mean_err = sqrt(MX_MAX(finite_sum(level, window), sqrt(noise)) / all->draws);
    double variance = modelled_variance(all, window, integral, noise, spread);
    double measured = all->groups > 1 ? jackknife_variance(all, window, integral.tau) : NAN;
    if (isfinite(measured))
        variance += (measured - variance) * (all->groups - 1) / (all->groups - 1 + MODEL_WEIGHT);
    integral.tau_err = sqrt(variance);
    integral.tau = MX_MAX(0, integral.tau);
    return integral;
}

/* The larger modulus of the roots of rho[j] = a rho[j - 1] + b rho[j - 2], fitted from lag `from`
   to `to`; NaN if the fit is degenerate. */
static double two_mode_factor(const double *rho, int from, int to) {
    double xx = 0, xy = 0, yy = 0, xz = 0, yz = 0;
    for (int j = from + 2; j <= to; j++) {
        double x = rho[j - 1], y = rho[j - 2], z = rho[j];
        xx += x * x, xy += x * y, yy += y * y, xz += x * z, yz += y * z;
    }
    double determinant = xx * yy - xy * xy;
    if (determinant < 0.01 * xx * yy)
        return fabs(xz / xx);
    double a = (xz * yy - yz * xy) / determinant, b = (yz * xx - xz * xy) / determinant;
    double discriminant = a * a + 4 * b;
    return discriminant < 0 ? sqrt(-b) : (fabs(a) + sqrt(discriminant)) / 2;
}

/* Averaging over blocks leaves exponentials as they are from lag 1 on, so any level gives the rate.
   It is read from about a quarter of the memory on, where the signal is still well above noise. */
double mx_tail_time(const mx_correlation *all, mx_memory memory, double *error) {
    *error = 0;
    if (!memory.lag)
        return 0;
    const mx_lagged *level = &all->total[memory.level];
    double rho[MX_LAGS];
    normalise(level, rho);
    int from = memory.level ? (memory.lag + 1) / 3 : memory.lag / 3, width = MX_MAX(1, from);
    bool oscillates = false;
    for (int lag = 1; lag <= memory.lag; lag++)
        oscillates |= rho[lag] < 0 && band_score(level, rho, lag, 1) > ADJOINING;
    double near = band_sum(rho, from, width), far = band_sum(rho, from + width, width), rate;
    if (oscillates || !(far > 0 && near > far)) {
        rate = -log(two_mode_factor(rho, memory.level > 0, memory.lag + 2));
        far = MX_MAX(fabs(rho[from + width]), fabs(rho[from + width + 1])) * width;
    } else {
        rate = log(near / far) / width;
    }
    double time = MX_MIN(rate > 0 ? 1 / rate : INFINITY, memory.lag + 1);
    *error = ldexp(time * time * band_noise(level, rho, from + width, width) / (far * width),
                   memory.level);
    return ldexp(time, memory.level);
}
