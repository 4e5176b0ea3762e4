#include "partitions/join.h"

#include <math.h>

/* Scaling by powers of two is exact, so counts that fit a double come out whole. */
static mx_path_counts product(const mx_path_counts *x, const mx_path_counts *y) {
    mx_path_counts z = {.exponent = x->exponent + y->exponent};
    double total = 0;
    for (int i = 0; i < MX_MOST_STRIPS; i++)
        for (int j = 0; j < MX_MOST_STRIPS; j++) {
            for (int k = 0; k < MX_MOST_STRIPS; k++)
                z.scaled[i][j] += x->scaled[i][k] * y->scaled[k][j];
            total += z.scaled[i][j];
        }
    int excess = ilogb(total);
    for (int i = 0; i < MX_MOST_STRIPS; i++)
        for (int j = 0; j < MX_MOST_STRIPS; j++)
            z.scaled[i][j] = ldexp(z.scaled[i][j], -excess);
    z.exponent += excess;
    return z;
}

mx_path_counts mx_count_paths(const mx_geometry *geometry, int64_t depth) {
    mx_path_counts paths = {0}, power = {0};
    for (int i = 0; i < geometry->strip_count; i++) {
        paths.scaled[i][i] = 1;
        for (int j = 0; j < geometry->strip_count; j++)
            power.scaled[i][j] = geometry->strips[i].crossings[j];
    }
    for (; depth > 0; depth /= 2) {
        if (depth % 2)
            paths = product(&paths, &power);
        power = product(&power, &power);
    }
    return paths;
}

double mx_join_cells(const mx_geometry *geometry, int64_t depth) {
    mx_path_counts paths = mx_count_paths(geometry, depth);
    double cells = 0;
    for (int i = 0; i < geometry->strip_count; i++)
        for (int j = 0; j < geometry->strip_count; j++)
            cells += paths.scaled[i][j] * (geometry->strips[j].cut_count + 1);
    return ldexp(cells * (double)geometry->copies, paths.exponent);
}

mx_span mx_first_cell(const mx_geometry *geometry, int strip, int cell) {
    const mx_strip *whole = &geometry->strips[strip];
    return (mx_span){strip, cell ? whole->cuts[cell - 1] : whole->low,
                     cell < whole->cut_count ? whole->cuts[cell] : whole->high};
}

/* Appends the part of each span that a branch takes there. The spans fill the branch's target. */
static void pull_back(const mx_geometry *geometry, int strip, const mx_branch *branch,
                      const mx_bytes *spans, mx_bytes *pieces) {
    size_t count = mx_count(spans, mx_span);
    for (size_t i = 0; i < count; i++) {
        const mx_span *span = &mx_items(spans, mx_span)[geometry->reverses ? count - 1 - i : i];
        double low = mx_mobius_undo(&branch->map, geometry->reverses ? span->high : span->low);
        if (pieces->size)
            mx_items(pieces, mx_span)[mx_count(pieces, mx_span) - 1].high = low;
        else
            low = geometry->strips[strip].low;
        *mx_push(pieces, mx_span) = (mx_span){strip, low, geometry->strips[strip].high};
    }
}

mx_bytes mx_join_spans(const mx_geometry *geometry, int64_t depth) {
    mx_bytes spans[MX_MOST_STRIPS] = {0};
    for (int k = 0; k < geometry->strip_count; k++)
        for (int cell = 0; cell <= geometry->strips[k].cut_count; cell++)
            *mx_push(&spans[k], mx_span) = mx_first_cell(geometry, k, cell);
    for (int64_t level = 0; level < depth; level++) {
        mx_bytes finer[MX_MOST_STRIPS] = {0};
        for (int k = 0; k < geometry->strip_count; k++)
            for (int b = 0; b < geometry->strips[k].branch_count; b++) {
                const mx_branch *branch = &geometry->strips[k].branches[b];
                pull_back(geometry, k, branch, &spans[branch->target], &finer[k]);
            }
        for (int k = 0; k < MX_MOST_STRIPS; k++) {
            mx_bytes_free(&spans[k]);
            spans[k] = finer[k];
        }
    }
    mx_bytes_add(&spans[0], spans[1].data, spans[1].size);
    mx_bytes_free(&spans[1]);
    return spans[0];
}
