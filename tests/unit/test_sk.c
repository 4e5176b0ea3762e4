#include "support.h"

#include "base/isa.h"
#include "models/list.h"
#include "models/sk/threshold.h"

static mx_sk_parameters glass(int64_t spins, const double *beta, int order) {
    mx_sk_parameters sk;
    mx_keys_reset(mx_sk_model.keys, &sk);
    sk.spins = spins;
    sk.beta = (mx_vector){1, beta};
    sk.order = order;
    return sk;
}

TEST(steps_follow_the_listed_transitions) {
    const double betas[] = {0, 0.7, 1e12};
    for (int order = MX_SK_RANDOM; order <= MX_SK_SEQUENTIAL; order++)
        for (int kernel = MX_METROPOLIS; kernel <= MX_HASTINGS; kernel++)
            for (int variant = 0; variant < 6; variant++) {
                mx_sk_parameters sk = glass(5, &betas[variant / 2], order);
                sk.sampler.kernel = kernel;
                sk.couplings = variant % 2 ? MX_SK_PM1 : MX_SK_GAUSSIAN;
                sk.field = variant % 2 ? 0 : 0.3;
                assert_resolves(&mx_sk_model, &sk);
                assert_steps_follow_transitions(&mx_sk_model, &sk);
            }
}

TEST(kernels_follow_the_rule) {
    const double betas[] = {0, 0.3, 1, 2.5, 1e12};
    const int sizes[] = {2, 3, 7, 31, 32, 33, 65, 130, 301}, chains[] = {1, 2, 5, 17, 40, 64, 70};
    mx_pcg stream = mx_pcg_stream(1, "cases", 0, 0);
    for (int trial = 0; trial < 60; trial++) {
        int spins = sizes[trial % 9], count = chains[trial % 7];
        mx_sk_parameters sk = glass(spins, &betas[trial % 5], trial % 2);
        sk.sampler.kernel = mx_pcg_below(&stream, 3);
        sk.couplings = mx_pcg_below(&stream, 2);
        sk.field = mx_pcg_below(&stream, 2) / sqrt(spins);
        if (trial % 5 < 3 && spins < 100 && count < 20) {
            sk.tempering = 1;
            sk.beta.count = 3;
        }
        assert_resolves(&mx_sk_model, &sk);
        int64_t quanta = sk.order == MX_SK_RANDOM && !sk.tempering ? 150 : 2;
        assert_int_equal(assert_kernel_follows_rule(&mx_sk_model, &sk, count, quanta),
                         mx_isa_best() + 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_follow_the_listed_transitions),
                                       cmocka_unit_test(kernels_follow_the_rule)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
