#include "stats/cells.h"

#include "stats/transitions.h"

enum { LEAST_EFFECTIVE_VISITS = 20 };

typedef struct {
    mx_temperature_row row;
    mx_transitions_estimate times;      /* for the relaxation time */
    mx_transitions_estimate thresholds; /* for the L2 time and the mixing time */
    mx_cell_counts counts;
    double *p, *p_err, *energy, *energy_err;
    double draws_wanted; /* in all, if the law is sparse */
    double strays;       /* draws whose labels name no cell */
} estimate;

static const mx_time_scale *chosen_time(const mx_occupation_study *study, const estimate *e) {
    return study->t_inf == MX_FROM_L2 ? &e->thresholds.l2 : &e->times.relaxation;
}

/* t_inf in the study's units, from all draws or without one group. */
static double time_scale(const mx_occupation_study *study, const estimate *e, int group) {
    if (study->t_inf > 0)
        return study->t_inf;
    const mx_time_scale *time = chosen_time(study, e);
    return (group < 0 ? time->value : time->without[group]) * study->stride;
}

static mx_transitions_estimate times_of(const mx_occupation_study *study,
                                        mx_partition_counts partition, mx_pool *pool) {
    bool counted = partition.cells <= MX_MAX_LINKED_CELLS;
    for (size_t c = 0; c < study->chains && counted; c++)
        counted = mx_occupation_has_transitions(partition.chains[c]);
    if (counted)
        return mx_estimate_transitions(study, partition, pool);
    mx_time_scale none = {.value = NAN, .error = NAN};
    return (mx_transitions_estimate){.flag = MX_FLAG_INFEASIBLE,
                                     .relaxation_flag = MX_FLAG_INFEASIBLE,
                                     .relaxation = none,
                                     .l2 = none,
                                     .t_mix = NAN,
                                     .t_mix_err = NAN};
}

/* Refining a Markov partition keeps its relaxation time, but lengthens the threshold times. */
static void estimate_times(const mx_occupation_study *study, estimate *e, mx_pool *pool) {
    e->times = times_of(study, study->coarse.chains ? study->coarse : study->fine, pool);
    bool refined = study->coarse.chains && study->coarse.cells != study->fine.cells;
    e->thresholds = refined ? times_of(study, study->fine, pool) : e->times;
    if (study->thinned && e->times.relaxation_flag == MX_FLAG_UNRESOLVED && e->times.l2.value < 1)
        e->times.relaxation_flag = MX_FLAG_COARSE;
    bool given = study->t_inf > 0, l2 = study->t_inf == MX_FROM_L2;
    if (given && study->t_inf_units)
        e->row.time_units = study->t_inf_units;
    e->row.t_inf = time_scale(study, e, -1);
    e->row.t_inf_err = given ? 0 : chosen_time(study, e)->error * study->stride;
    e->row.t_inf_from = given ? (study->conventional ? "convention" : "given")
                        : l2  ? "l2"
                              : "relaxation";
    e->row.beta_eff_flag = given ? MX_FLAG_OK : l2 ? e->thresholds.flag : e->times.relaxation_flag;
}

/* Fills `gamma` too. A cell without visits makes every figure NaN. */
static mx_temperature temperature_of(const mx_cell_counts *counts, double *gamma) {
    for (size_t j = 0; j < counts->cells; j++) {
        if (!counts->visits[j])
            return (mx_temperature){.entropy = NAN, .beta_ratio = NAN};
        gamma[j] = log(counts->visits[j] / counts->draws);
    }
    mx_temperature temperature = mx_temperature_of(gamma, NULL, counts->cells);
    for (size_t j = 0; j < counts->cells; j++)
        gamma[j] = temperature.mean_log - gamma[j];
    return temperature;
}

/* Noise in ln p adds to |gamma|^2, so the jackknife corrects beta_ratio^2 and not its root. */
static void estimate_law(const mx_occupation_study *study, estimate *e, mx_pool *pool) {
    size_t n = study->fine.cells;
    mx_cell_counts rest = mx_cell_counts_new(study->fine, false, pool);
    mx_jackknife square = {0}, entropy = {0}, beta = {0};
    mx_jackknife *p = mx_new(pool, mx_jackknife, n), *energy = mx_new(pool, mx_jackknife, n);
    double *gamma = mx_new(pool, double, n), *gamma_rest = mx_new(pool, double, n);
    mx_temperature all = temperature_of(&e->counts, gamma);
    double plain_beta = all.beta_ratio * e->row.t_inf;
    for (int group = 0; group < MX_GROUPS && !mx_stopping(study->pulse); group++) {
        double share = mx_count_without(study->fine, study->chains, &e->counts, group, &rest);
        if (!share)
            continue;
        mx_temperature part = temperature_of(&rest, gamma_rest);
        double part_beta = part.beta_ratio * time_scale(study, e, group);
        mx_jackknife_add(&square, pow(part.beta_ratio, 2) - pow(all.beta_ratio, 2), share);
        mx_jackknife_add(&entropy, part.entropy - all.entropy, share);
        mx_jackknife_add(&beta, part_beta - plain_beta, share);
        for (size_t j = 0; j < n; j++) {
            mx_jackknife_add(&p[j], rest.visits[j] / rest.draws - e->p[j], share);
            mx_jackknife_add(&energy[j], gamma_rest[j] / part_beta - gamma[j] / plain_beta, share);
        }
    }
    mx_temperature_row *row = &e->row;
    row->beta_ratio = sqrt(pow(all.beta_ratio, 2) + square.correction);
    row->beta_ratio_err = mx_jackknife_error(&square) / (2 * row->beta_ratio);
    row->entropy = all.entropy + entropy.correction;
    row->entropy_err = mx_jackknife_error(&entropy);
    row->beta_eff = row->beta_ratio * row->t_inf;
    double doubt = study->t_inf > 0 ? 0 : chosen_time(study, e)->doubt * study->stride;
    row->beta_eff_err = hypot(mx_jackknife_error(&beta), row->beta_ratio * doubt);
    for (size_t j = 0; j < n; j++) {
        e->p_err[j] = mx_jackknife_error(&p[j]);
        e->energy[j] = gamma[j] / row->beta_eff;
        e->energy_err[j] = mx_jackknife_error(&energy[j]);
    }
}

/* How many independent visits would pin the least certain cell as well as these do. */
static double least_effective_visits(const estimate *e) {
    double least = INFINITY;
    for (size_t j = 0; j < e->counts.cells; j++)
        least = fmin(least, fmin(e->counts.visits[j], pow(e->p[j] / e->p_err[j], 2)));
    return least;
}

static mx_flag judge_law(const mx_occupation_study *study, estimate *e) {
    double visits = least_effective_visits(e);
    /* Twice the least that would pass; a cell never seen is taken to be just below one visit. */
    e->draws_wanted = 2 * LEAST_EFFECTIVE_VISITS *
                      fmax(e->counts.draws / fmax(0.5, visits), (double)study->fine.cells);
    if (e->strays)
        return MX_FLAG_INFEASIBLE;
    if (e->times.flag == MX_FLAG_REDUCIBLE || e->times.flag == MX_FLAG_SHORT)
        return e->times.flag;
    if (visits >= LEAST_EFFECTIVE_VISITS && e->row.beta_ratio > 0)
        return MX_FLAG_OK;
    e->draws_wanted = fmax(e->draws_wanted, 2 * e->counts.draws);
    return MX_FLAG_SPARSE;
}

static estimate estimate_of(const mx_occupation_study *study, mx_pool *pool) {
    size_t n = study->fine.cells;
    estimate e = {.row = {.partition = study->partition,
                          .cells = (double)n,
                          .time_units = study->time_units,
                          .estimated = true},
                  .counts = mx_count_all(study->fine, study->chains, false, pool),
                  .p = mx_new(pool, double, n),
                  .p_err = mx_new(pool, double, n),
                  .energy = mx_new(pool, double, n),
                  .energy_err = mx_new(pool, double, n)};
    e.strays = -e.counts.draws;
    for (size_t c = 0; c < study->chains; c++)
        e.strays += (double)mx_occupation_count(study->fine.chains[c]);
    for (size_t j = 0; j < n; j++)
        e.p[j] = e.counts.visits[j] / e.counts.draws;
    estimate_times(study, &e, pool);
    if (n)
        estimate_law(study, &e, pool);
    e.row.beta_ratio_flag = judge_law(study, &e);
    if (e.row.beta_ratio_flag != MX_FLAG_OK) {
        e.row.beta_ratio = e.row.beta_ratio_err = e.row.entropy = e.row.entropy_err = NAN;
        e.row.beta_eff_flag = e.row.beta_ratio_flag;
    }
    if (e.row.beta_eff_flag != MX_FLAG_OK)
        e.row.beta_eff = e.row.beta_eff_err = NAN;
    return e;
}

mx_temperature_row mx_occupation_temperature(const mx_occupation_study *study) {
    mx_pool pool = {0};
    mx_temperature_row row = estimate_of(study, &pool).row;
    mx_pool_free(&pool);
    return row;
}

static void put_times(const mx_occupation_study *study, const estimate *e, mx_sink *sink) {
    const mx_transitions_estimate *t = &e->thresholds;
    const mx_time_scale *relaxation = &e->times.relaxation;
    const char *units = study->time_units;
    /* Where steps were skipped, the chain mixed at some time within the last stride. */
    double stride = study->stride, rounding = study->thinned && t->markov ? 0.5 : 0;
    const char *const *names = study->lumped
                                   ? MX_WORDS("relaxation_time_cells", "t_l2_cells", "t_mix_cells")
                                   : MX_WORDS("relaxation_time", "t_l2", "t_mix");
    mx_put_measured(sink, names[0], relaxation->value * stride, relaxation->error * stride, units,
                    "Decay time of the slowest mode of the counted transitions");
    mx_put_measured(sink, names[1], t->l2.value * stride, t->l2.error * stride, units,
                    "When the L2 distance of the counted transitions falls to 1/e");
    mx_put_measured(sink, names[2], (t->t_mix - rounding) * stride,
                    hypot(t->t_mix_err, rounding / sqrt(3)) * stride, units,
                    "When the total variation from the worst cell falls to 1/4");
    mx_put_text(sink, "relaxation_flag", mx_flag_name(e->times.relaxation_flag),
                "ok, or why the counted transitions give no relaxation time");
    mx_mark(sink, names[0], MX_HEADLINE);
    mx_mark(sink, names[2], t->flag == MX_FLAG_INFEASIBLE ? 0 : MX_HEADLINE);
}

static void put_cells(const mx_occupation_study *study, const estimate *e, mx_sink *sink) {
    size_t n = study->fine.cells;
    if (study->names)
        mx_put_array(
            sink,
            &(mx_array){
                "cells/cell", MX_TEXTS, 1, {n}, {"cell"}, study->names, NULL, "Label of the cell"});
    mx_put_curve(sink, "cells/visits", "cell", e->counts.visits, n, NULL, "Draws in the cell");
    mx_put_curve(sink, "cells/p", "cell", e->p, n, NULL, "Share of the draws in the cell");
    mx_put_curve(sink, "cells/p_err", "cell", e->p_err, n, NULL, "Standard error of p");
    if (e->row.beta_eff_flag == MX_FLAG_OK) {
        mx_put_curve(sink, "cells/energy", "cell", e->energy, n, NULL, "Effective energy");
        mx_put_curve(sink, "cells/energy_err", "cell", e->energy_err, n, NULL,
                     "Standard error of energy");
    }
    if (!study->exact)
        return;
    double misfit = e->row.beta_ratio_flag == MX_FLAG_OK ? 0 : NAN;
    for (size_t j = 0; j < n; j++)
        misfit += pow((e->p[j] - study->exact[j]) / e->p_err[j], 2) / (double)n;
    mx_put_curve(sink, "cells/exact", "cell", study->exact, n, NULL, "Exact probability");
    mx_put_real(sink, "occupation_chi2", misfit, NULL,
                "Mean square of (p - exact measure) / p_err over the cells; near 1 if they agree");
    mx_mark(sink, "occupation_chi2", MX_HEADLINE);
}

static void put_matrix(const char *path, const double *data, size_t n, const char *description,
                       mx_sink *sink) {
    mx_put_array(sink,
                 &(mx_array){path, MX_REALS, 2, {n, n}, {"from", "to"}, data, NULL, description});
}

static void put_transitions(const mx_occupation_study *study, const mx_transitions_estimate *t,
                            mx_sink *sink, mx_pool *pool) {
    size_t n = t->counts.cells;
    double *matrix = mx_new(pool, double, n *n), *error = mx_new(pool, double, n *n);
    for (size_t i = 0; i < n; i++) {
        double leaving = 0;
        for (size_t j = i * n; j < (i + 1) * n; j++)
            leaving += t->counts.pairs[j];
        for (size_t j = i * n; j < (i + 1) * n; j++) {
            matrix[j] = t->counts.pairs[j] / leaving;
            error[j] = sqrt(matrix[j] * (1 - matrix[j]) / leaving);
        }
    }
    for (int side = 0; side < 2 && study->names && !study->coarse.chains; side++) {
        const char *axis = side ? "to" : "from";
        mx_put_array(sink, &(mx_array){mx_format(pool, "transitions/%s", axis),
                                       MX_TEXTS,
                                       1,
                                       {n},
                                       {axis},
                                       study->names,
                                       NULL,
                                       "Label of the cell"});
    }
    put_matrix("transitions/counts", t->counts.pairs, n, "Moves from one draw to the next", sink);
    put_matrix("transitions/matrix", matrix, n, "Probability of the move", sink);
    put_matrix("transitions/matrix_err", error, n, "Binomial standard error of matrix", sink);
    double lags[MX_CELL_LAGS], implied[MX_CELL_LAGS];
    for (int l = 0; l < MX_CELL_LAGS; l++) {
        lags[l] = ldexp(study->stride, l);
        implied[l] = mx_lag_shows_mode(t, l, 2) ? t->implied[l] * study->stride : NAN;
    }
    mx_put_curve(sink, "transitions/lag", "lag", lags, MX_CELL_LAGS, study->time_units,
                 "Time between the two draws of a pair");
    mx_put_curve(sink, "transitions/implied_time", "lag", implied, MX_CELL_LAGS, study->time_units,
                 "Relaxation time of the pairs at this lag, NaN where noise hides it; the same at "
                 "every lag for a Markov chain");
}

static const char *advice_on_times(mx_flag flag) {
    switch (flag) {
    case MX_FLAG_CONSTANT:
        return "Only one cell is visited, so there is no time scale.";
    case MX_FLAG_REDUCIBLE:
        return "Some cells never lead to others, so their law depends on the start: run longer, or "
               "study each set alone.";
    case MX_FLAG_PERIODIC:
        return "The cells are visited in a cycle and never relax: give t_inf to get beta_eff.";
    case MX_FLAG_NON_MARKOV:
        return "The labels do not form a Markov chain (see transitions/implied_time): use finer "
               "states or draws further apart, or give t_inf.";
    case MX_FLAG_COARSE:
        return "The cells relax within a stride: lower the stride to get their relaxation time.";
    case MX_FLAG_UNRESOLVED:
        return "Noise hides the relaxation time of the cells: take more draws or fewer cells, or "
               "set t_inf to l2 or to a number.";
    case MX_FLAG_INFEASIBLE:
        return "The cells are too many to count their transitions: use 256 or fewer, or give "
               "t_inf.";
    case MX_FLAG_SPARSE:
        return "Some moves between cells are too rare to give a time scale: take more draws.";
    default:
        return NULL;
    }
}

static void advise(const mx_occupation_study *study, const estimate *e, mx_sink *sink) {
    double chains = fmax(1, (double)study->chains);
    bool lacks_l2 = study->t_inf == MX_FROM_L2 && e->thresholds.flag != MX_FLAG_OK;
    const char *on_times =
        advice_on_times(lacks_l2 ? e->thresholds.flag : e->times.relaxation_flag);
    if (e->strays)
        mx_put_advice(sink,
                      "The labels of %.0f draws are not among the cells 0 to %zu: correct the "
                      "model's labels or its number of cells.",
                      e->strays, study->fine.cells - 1);
    else if (e->row.beta_ratio_flag == MX_FLAG_SPARSE)
        mx_put_advice(sink,
                      "Some cells are too rarely visited for beta: about %.2g draws a chain "
                      "would do, or fewer cells.",
                      e->draws_wanted / chains);
    else if (e->times.flag == MX_FLAG_SHORT)
        mx_put_advice(sink,
                      "The cells relax too slowly for so few draws: about %.2g a chain would "
                      "do.",
                      2 * MX_GROUPS * MX_RELAXATIONS_IN_GROUP * e->times.slowest / chains);
    else if (on_times && (e->row.beta_eff_flag != MX_FLAG_OK || study->t_inf < 0))
        mx_put_advice(sink, "%s", on_times);
}

void mx_occupation_put(const mx_occupation_study *study, mx_sink *sink) {
    mx_pool pool = {0};
    estimate e = estimate_of(study, &pool);
    mx_temperature_put(&e.row, sink);
    put_cells(study, &e, sink);
    if (e.times.counts.pairs) {
        put_times(study, &e, sink);
        put_transitions(study, &e.times, sink, &pool);
    }
    advise(study, &e, sink);
    mx_pool_free(&pool);
}
