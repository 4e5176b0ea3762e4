/* The walks and the oscillator: kernels against their rules. */
#include "support.h"

#include "base/isa.h"
#include "models/list.h"
#include "models/oscillator/oscillator.h"
#include "models/walk/walk.h"

static mx_walk random_walk(const mx_model *model, mx_pcg *stream) {
    mx_walk walk = {0};
    mx_keys_reset(model->keys, &walk);
    walk.sites = 2 + mx_pcg_below(stream, 12);
    walk.reversal = mx_pcg_uniform(stream);
    assert_resolves(model, &walk);
    return walk;
}

TEST(walk_kernels_follow_the_rule_and_the_matrix) {
    mx_pcg stream = mx_pcg_stream(1, "test", 0, 0);
    for (int trial = 0; trial < 12; trial++) {
        const mx_model *model = trial % 2 ? &mx_walk_model : &mx_lifted_walk_model;
        mx_walk walk = random_walk(model, &stream);
        assert_int_equal(assert_kernel_follows_rule(model, &walk, 2 + 7 * trial, 300),
                         mx_isa_best() + 1);
        assert_steps_follow_transitions(model, &walk);
    }
}

TEST(oscillator_kernels_follow_the_rule) {
    for (int algorithm = 0; algorithm <= MX_THERMOSTAT; algorithm++) {
        for (int cold = 0; cold < 2; cold++) {
            mx_oscillator model = {0};
            mx_keys_reset(mx_oscillator_model.keys, &model);
            model.algorithm = algorithm;
            model.beta = cold ? 7 : 0.02;
            model.start = cold;
            assert_resolves(&mx_oscillator_model, &model);
            assert_int_equal(
                assert_kernel_follows_rule(&mx_oscillator_model, &model, cold ? 3 : 17, 400),
                mx_isa_best() + 1);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walk_kernels_follow_the_rule_and_the_matrix),
        cmocka_unit_test(oscillator_kernels_follow_the_rule)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
