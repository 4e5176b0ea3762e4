#include "base/portable.h"

#include "base/lanes_math.h"

#include <math.h>

double mx_log(double x) {
    return mx_log_lanes((mx_f64s){0} + x)[0];
}

double mx_exp(double x) {
    return mx_exp_lanes((mx_f64s){0} + x)[0];
}

void mx_cos_sin(double turns, double *cosine, double *sine) {
    double quarters = (4 * turns + 0x1.8p52) - 0x1.8p52; /* the nearest whole number */
    double angle = (4 * turns - quarters) * M_PI_2, square = angle * angle;
    double c = 1, s = 1; /* Taylor series, for |angle| <= pi/4 */
    MX_UNROLL for (int k = 16; k >= 2; k -= 2) {
        c = 1 - c * (square * (1.0 / (k * (k - 1))));
        s = 1 - s * (square * (1.0 / (k * (k + 1))));
    }
    s *= angle;
    const double cycle[4] = {c, 0 - s, -c, s};
    int quadrant = (int)((int64_t)quarters & 3);
    *cosine = cycle[quadrant];
    *sine = cycle[(quadrant + 3) % 4];
}
