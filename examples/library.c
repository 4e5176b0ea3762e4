/* libmixlab in a program of your own: a HOPS chain on four states, its error bar, and the
   effective temperature of its law.

       cc library.c $(pkg-config --cflags --libs mixlab) -o library */
#include <mixlab.h>

#include <stdio.h>

int main(void) {
    const double log_weights[] = {log(1), log(2), log(3), log(10)};
    const mx_sampler sampler = {.kernel = MX_HOPS};
    mx_pool pool = {0};
    mx_pcg stream = mx_pcg_stream(1, "example", 0, 0);
    mx_series *series = mx_series_new(&pool);
    uint64_t fallbacks = 0;
    for (int draw = 0, state = 3; draw < 100000; draw++) {
        state = mx_block_pick(&sampler, log_weights, 4, state, mx_pcg_uniform(&stream), &fallbacks);
        double value = state;
        mx_series_add(series, &value, 1);
    }
    const mx_series *chains[] = {series};
    mx_estimate estimate = mx_estimate_chains(chains, 1, (mx_sampling){.stride = 1}, &pool);
    printf("mean %.5f +- %.5f, tau %.3f, flag %s\n", estimate.mean, estimate.mean_err, estimate.tau,
           mx_flag_name(estimate.flag));
    printf("beta / t_inf %.6f\n", mx_temperature_of(log_weights, NULL, 4).beta_ratio);
    mx_pool_free(&pool);
    return 0;
}
