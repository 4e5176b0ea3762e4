/* The effective temperature of a law p on n states. With gamma_j = mean_k(ln p_k) - ln p_j and
   Euclidean norms, beta = t_inf |p| sqrt(|gamma|^2 + 1), and the energies are gamma / beta. */
#ifndef MX_TEMPERATURE_H
#define MX_TEMPERATURE_H

#include "base/sink.h"
#include "stats/flag.h"

typedef struct {
    double log_cells;  /* ln n, as n itself may overflow */
    double entropy;    /* -sum p ln p */
    double beta_ratio; /* beta / t_inf */
    double mean_log;   /* mean_k(ln p_k) */
} mx_temperature;

/* From classes of equally likely states: class c has exp(log_count[c]) states (1 if `log_count` is
   NULL), each of weight exp(log_weight[c]). The weights need no normalisation. */
mx_temperature mx_temperature_of(const double *log_weight, const double *log_count, size_t classes);

/* The effective energies of n states of positive weight, at the time scale t_inf. */
void mx_effective_energies(const double *weights, size_t n, double t_inf, double *energies);
/* The inverse map: fills the law p from energies and beta, and returns t_inf. */
double mx_temperature_invert(const double *energies, size_t n, double beta, double *p);

/* A temperature as it is reported. The errors are NaN where the figures are exact. */
typedef struct {
    const char *partition; /* what the cells are, since beta depends on them */
    double cells, entropy, entropy_err, beta_ratio, beta_ratio_err;
    double t_inf, t_inf_err, beta_eff, beta_eff_err;
    const char *t_inf_from; /* "relaxation", "l2", "given" or "convention" */
    const char *time_units;
    bool estimated; /* whether the _err columns are put */
    mx_flag beta_ratio_flag, beta_eff_flag;
} mx_temperature_row;

void mx_temperature_put(const mx_temperature_row *row, mx_sink *sink);

#endif
