#include "support.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_follow_the_listed_transitions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
