/* Plain scalar baselines for the maps, straight from the definitions.
 *   maps cat STEPS            an orbit of the cat map, its cells among five, and its averages
 *   maps flow STEPS           the same for its flow, in four slabs
 *   maps cells STEPS          the same for the map, in 4181 cells that are found by bisection
 *   maps geodesic STEPS       a genus-2 geodesic, its flight times and its cells
 *   maps join DEPTH           the genus-2 join by recursion, in cells of one side
 *   maps torus DEPTH          beta at each level of the cat map's join
 *   maps interval DEPTH       the same for the interval, by its binomial classes
 *   maps peak ROUNDS          independent additions and multiplications, in the widest vectors
 * Prints steps, cells, levels or operations per CPU second. What was found goes to stderr. */
#include <complex.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIDES = 12 };
static const double pi = 3.14159265358979323846, phi = 1.61803398874989484820;

/* The coordinate u, with the small square laid after the big one. */
static double cat_place(double x, double y) {
    for (int i = -1; i <= 1; i++)
        for (int j = -1; j <= 1; j++) {
            double u = phi * (x + i) + y + j, s = x + i - phi * (y + j);
            if (u >= 0 && u < phi && s >= 0 && s < phi)
                return u;
            if (u >= 0 && u < 1 && s >= -1 && s < 0)
                return phi + u;
        }
    return 0;
}

static uint32_t pcg32(uint64_t *state) {
    uint64_t old = *state;
    *state = old * 6364136223846793005u + 1442695040888963407u;
    uint32_t folded = (uint32_t)((old ^ old >> 18) >> 27), turn = (uint32_t)(old >> 59);
    return folded >> turn | folded << (-turn & 31);
}

enum { SLABS = 4, MANY = 4181 };

static int bisect(const double *ends, double place) {
    int first = 0;
    for (int count = MANY; count > 1; count -= count / 2)
        first += ends[first + count / 2 - 1] <= place ? count / 2 : 0;
    return first;
}

static inline double cat_orbit(double steps, int slabs, const double *ends) {
    static double visits[MANY];
    uint64_t x = 0x853c49e6748fea9b, y = 0xda3e39cb94b95bdb, stream = 1;
    double pairs[5][5] = {0}, sum_x = 0, sum_y = 0;
    int last = 0, slab = 0;
    for (int64_t step = 0; step < (int64_t)steps; step++) {
        int next = slabs > 1 ? (int)((uint64_t)pcg32(&stream) * slabs >> 32) : 0;
        if (next <= slab) {
            y += x;
            x += y;
        }
        slab = next;
        double real_x = (double)(x >> 11) * 0x1p-53, real_y = (double)(y >> 11) * 0x1p-53;
        double place = cat_place(real_x, real_y);
        int cell = (place >= 1 / phi) + (place >= 1) + (place >= phi) + (place >= 2);
        if (ends)
            visits[bisect(ends, place)]++;
        else if (slabs > 1)
            visits[5 * slab + cell]++;
        else
            pairs[last][cell]++;
        last = cell;
        sum_x += real_x;
        sum_y += real_y;
    }
    fprintf(stderr, "x %g, y %g, stays %g, first cell %g\n", sum_x / steps, sum_y / steps,
            pairs[0][0] / steps, visits[0] / steps);
    return steps;
}

static double cat(double steps) {
    return cat_orbit(steps, 1, NULL);
}

static double flow(double steps) {
    return cat_orbit(steps, SLABS, NULL);
}

/* Where the cells end changes nothing in the cost, so they are equal. */
static double cells(double steps) {
    static double ends[MANY];
    for (int cell = 0; cell < MANY; cell++)
        ends[cell] = (phi + 1) * (cell + 1) / MANY;
    return cat_orbit(steps, 1, ends);
}

/* beta/t_inf of classes of equal cells, from the logarithms of their weights and numbers. */
static double beta_of(const double *log_weight, const double *log_count, int classes) {
    double most = -INFINITY, cells = 0, total = 0, squares = 0, logs = 0, log_squares = 0;
    for (int c = 0; c < classes; c++)
        most = fmax(most, log_count[c]);
    for (int c = 0; c < classes; c++) {
        double count = exp(log_count[c] - most), weight = exp(log_weight[c]);
        cells += count;
        total += count * weight;
        squares += count * weight * weight;
        logs += count * log_weight[c];
        log_squares += count * log_weight[c] * log_weight[c];
    }
    return sqrt(squares * (log_squares - logs * logs / cells + exp(-most))) / total;
}

static double torus(double depth) {
    double paths[2][2] = {{1, 0}, {0, 1}}, log_scale = 0, sum = 0;
    const double log_weight[] = {2 * log(phi), log(phi), log(phi), 0};
    for (int level = 0; level <= depth; level++) {
        double log_count[4];
        for (int c = 0; c < 4; c++)
            log_count[c] = log(paths[c / 2][c % 2]) + log_scale;
        sum += beta_of(log_weight, log_count, 4);
        for (int i = 0; i < 2; i++) {
            paths[i][1] = (paths[i][0] + paths[i][1]) / (phi * phi);
            paths[i][0] = paths[i][0] / (phi * phi) + paths[i][1];
        }
        log_scale += 2 * log(phi);
    }
    fprintf(stderr, "mean beta %.9g\n", sum / (depth + 1));
    return depth;
}

static double interval(double depth) {
    double *log_weight = calloc((size_t)depth + 1, 2 * sizeof(double)), sum = 0;
    double *log_count = log_weight + (size_t)depth + 1;
    for (int m = 0; m <= depth; m++) {
        for (int k = 0; k <= m; k++) {
            log_weight[k] = (k - m / 2.) * log(0.49 / 0.51);
            log_count[k] = k ? log_count[k - 1] + log((m + 1. - k) / k) : 0;
        }
        sum += beta_of(log_weight, log_count, m + 1);
    }
    fprintf(stderr, "mean beta %.9g\n", sum / (depth + 1));
    free(log_weight);
    return depth;
}

static double half_arc(void) {
    return asin(sqrt(2) * sin(pi / SIDES));
}

static int partner(int side) {
    return ((side % 2 ? 0 : SIDES / 2) + SIDES - side) % SIDES;
}

static double complex glued(const double complex *map, double complex z) {
    z = (map[0] * z + map[1]) / (conj(map[1]) * z + conj(map[0]));
    return z / sqrt(creal(z) * creal(z) + cimag(z) * cimag(z));
}

/* The angle of z past P_side, from 0 to 2 pi. */
static double angle_past(double complex z, int side, double alpha) {
    return fmod(carg(z) + alpha + (2 * SIDES - side) * 2 * pi / SIDES, 2 * pi);
}

static double geodesic(double steps) {
    double w = 2 * pi / SIDES, alpha = half_arc(), d = acosh(1 / sin(alpha));
    double complex maps[SIDES][2], normals[SIDES], x = cexp(0.1 * I), y = cexp(3 * I);
    for (int j = 0; j < SIDES; j++) {
        maps[j][0] = I * cexp(I * (partner(j) - j) * w / 2) * cosh(d);
        maps[j][1] = -I * cexp(I * (partner(j) + j) * w / 2) * sinh(d);
        normals[j] = cexp(-I * j * w);
    }
    double time = 0, visits[2 * SIDES] = {0}, distance = cos(alpha);
    for (int64_t step = 0; step < (int64_t)steps; step++) {
        double in = 0, out = 1;
        int leaves = 0;
        for (int j = 0; j < SIDES; j++) {
            double speed = creal((x - y) * normals[j]);
            double along = (distance - creal(y * normals[j])) / speed;
            if (speed < 0 && along > in)
                in = along;
            if (speed > 0 && along < out)
                out = along, leaves = j;
        }
        time += log(out * (1 - in) / (in * (1 - out))) / 2;
        double angle = angle_past(x, 0, alpha);
        int side = (int)(angle / w) % SIDES, next = (side + 1) % SIDES;
        if (angle_past(y, side, alpha) < w + 2 * alpha) /* outside the rectangles */
            angle = angle_past(glued(maps[(partner(next) + 1) % SIDES], glued(maps[next], x)), 0,
                               alpha);
        side = (int)(angle / w);
        visits[2 * (side % SIDES) + (angle - side * w >= 2 * alpha - w)]++;
        x = glued(maps[leaves], x);
        y = glued(maps[leaves], y);
    }
    fprintf(stderr, "flight time %g, first cell %g\n", time / steps, visits[0] / steps);
    return steps;
}

typedef struct {
    double tau, low[2], high[2], cosine[SIDES], sine[SIDES], gap;
    double cells, measure, square, entropy, log, log_square;
} join_sums;

static void descend(join_sums *sums, int type, const double *ends, int depth) {
    if (!depth) {
        double low = sums->low[type], high = sums->high[type];
        double measure = log1p(sums->gap * (high - low) /
                               fabs((ends[1] - high * ends[0]) * (ends[3] - low * ends[2])));
        double logarithm = log(measure);
        sums->cells++;
        sums->measure += measure;
        sums->square += measure * measure;
        sums->entropy -= measure * logarithm;
        sums->log += logarithm;
        sums->log_square += logarithm * logarithm;
        return;
    }
    for (int i = type ? 5 : 3; i <= (type ? 2 * SIDES - 3 : 4); i++) {
        double c = sums->cosine[i / 2], s = sums->sine[i / 2], image[4];
        for (int e = 0; e < 4; e += 2) {
            double first = ends[e] * sums->tau, second = ends[e + 1] / sums->tau;
            image[e] = c * first + s * second;
            image[e + 1] = c * second - s * first;
        }
        descend(sums, i % 2, image, depth - 1);
    }
}

static double join(double depth) {
    double alpha = half_arc(), tau = tan(alpha / 2), k = tan(pi / SIDES - alpha / 2);
    double from = tan(pi / SIDES + alpha / 2);
    join_sums sums = {.tau = tau, .low = {-tau, -k}, .high = {-k, k}};
    for (int i = 0; i < SIDES; i++) {
        sums.cosine[i] = cos(pi * i / SIDES - pi / 2);
        sums.sine[i] = sin(pi * i / SIDES - pi / 2);
    }
    for (int type = 0; type < 2; type++) {
        double to = type ? -tau : -from;
        sums.gap = from - to;
        descend(&sums, type, (double[]){1, from, 1, to}, (int)depth);
    }
    double spread = sums.log_square - sums.log * sums.log / sums.cells;
    fprintf(stderr, "beta %.9g, entropy %.9g\n",
            sqrt(sums.square * (spread + 1. / SIDES)) / sums.measure,
            sums.entropy / sums.measure + log(SIDES * sums.measure));
    return sums.cells;
}

static double peak(double rounds) {
    enum { CHAINS = 7 };
    typedef double lanes __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
    lanes sums[CHAINS], products[CHAINS], near_one = (lanes){0} + (1 + 1 / rounds), all = {0};
    for (int c = 0; c < CHAINS; c++)
        sums[c] = products[c] = near_one + c;
    for (int64_t round = 0; round < (int64_t)rounds; round++)
        for (int c = 0; c < CHAINS; c++) {
            sums[c] += near_one;
            products[c] *= near_one;
        }
    for (int c = 0; c < CHAINS; c++)
        all += sums[c] / products[c];
    fprintf(stderr, "%g\n", all[0] + all[1]);
    return 2 * CHAINS * rounds * sizeof(lanes) / sizeof(double);
}

int main(int count, char **words) {
    const struct {
        const char *name;
        double (*work)(double);
    } programs[] = {{"cat", cat},           {"flow", flow}, {"cells", cells},
                    {"geodesic", geodesic}, {"join", join}, {"torus", torus},
                    {"interval", interval}, {"peak", peak}};
    for (size_t p = 0; count == 3 && p < sizeof programs / sizeof *programs; p++)
        if (!strcmp(words[1], programs[p].name)) {
            clock_t start = clock();
            double done = programs[p].work(strtod(words[2], NULL));
            printf("%g\n", done * CLOCKS_PER_SEC / (double)(clock() - start));
            return 0;
        }
    return 2;
}
