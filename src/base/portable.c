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
    double quarters = rint(4 * turns);
    double angle = (4 * turns - quarters) * M_PI_2, square = angle * angle;
    double c = 1, s = 1; /* Taylor series, for |angle| <= pi/4 */
    for (int k = 18; k >= 2; k -= 2) {
        c = 1 - c * square / (k * (k - 1));
        s = 1 - s * square / (k * (k + 1));
    }
    s *= angle;
    const double cycle[4] = {c, 0 - s, -c, s};
    int quadrant = (int)(quarters - 4 * floor(quarters / 4));
    *cosine = cycle[quadrant];
    *sine = cycle[(quadrant + 3) % 4];
}
