#include "support.h"

#include "base/isa.h"
#include "models/exclusion/rule.h"
#include "models/list.h"

static const mx_model *const models[] = {&mx_ssep_model, &mx_tasep_model, &mx_lifted_tasep_model};

static void assert_follows_rule(mx_exclusion_process process, mx_exclusion_parameters p, int chains,
                                int64_t steps) {
    p.density = NAN;
    assert_resolves(models[process], &p);
    assert_int_equal(assert_kernel_follows_rule(models[process], &p, chains, steps),
                     mx_isa_best() + 1);
}

static int64_t one_of(mx_pcg *stream, const int64_t *values, size_t count) {
    return values[mx_pcg_below(stream, (uint32_t)count)];
}

TEST(kernels_follow_the_rule_for_random_parameters) {
    const int64_t sites[] = {2, 3, 5, 16, 17, 31, 32, 33, 62, 63, 64, 65, 70, 127, 128, 254, 1001};
    const int64_t chains[] = {1, 2, 3, 17, 33, 70};
    const double chances[] = {0, 0, 0.5, 0.01, 0.3, 0.9, 1};
    mx_pcg stream = mx_pcg_stream(1, "parameters", 0, 0);
    for (int trial = 0; trial < 600; trial++) {
        mx_exclusion_parameters p = {.sites = one_of(&stream, sites, MX_COUNT_OF(sites))};
        p.particles = 1 + mx_pcg_below(&stream, (uint32_t)p.sites);
        p.boundary = mx_pcg_below(&stream, 3) ? MX_RING : MX_WALLS;
        p.start = mx_pcg_below(&stream, 3) ? MX_EQUILIBRIUM : MX_PACKED;
        p.reversal = trial % 3 ? 0 : chances[mx_pcg_below(&stream, MX_COUNT_OF(chances))];
        p.alpha = trial % 5 < 3 ? NAN : chances[mx_pcg_below(&stream, MX_COUNT_OF(chances))];
        int count = (int)one_of(&stream, chains, MX_COUNT_OF(chains));
        assert_follows_rule(MX_MIN(trial % 4, MX_LIFTED_TASEP), p, count, 500);
    }
}

/* Long enough for a pointer to circle its ring, and for counts kept in few bits to overflow. */
TEST(kernels_follow_the_rule_over_long_runs) {
    for (int process = MX_SSEP; process <= MX_LIFTED_TASEP; process++)
        for (int64_t sites = 20; sites <= 500; sites *= 5)
            for (int variant = 0; variant < 3; variant++)
                assert_follows_rule(process,
                                    (mx_exclusion_parameters){.sites = sites,
                                                              .particles = sites / 2,
                                                              .boundary = variant == 1,
                                                              .reversal = variant == 2 ? 0.002 : 0,
                                                              .alpha = 0.35},
                                    sites < 100 ? 33 : 9, 10000);
}

TEST(the_tasep_circles_its_ring) {
    assert_follows_rule(MX_TASEP, (mx_exclusion_parameters){.sites = 90, .particles = 48}, 2,
                        30000);
}

/* The ends of what a byte can hold. */
TEST(kernels_follow_the_rule_on_sparse_lattices) {
    for (int64_t sites = 253; sites <= 256; sites++)
        for (int variant = 0; variant < 6; variant++)
            assert_follows_rule(
                variant % 3,
                (mx_exclusion_parameters){
                    .sites = sites, .particles = 2, .boundary = variant / 3, .alpha = 0.01},
                16, 2000);
}

/* With this many particles, 2^32 mod (2 particles) rejects one draw in 4300. */
TEST(kernels_reject_the_same_draws) {
    mx_exclusion_parameters p = {.sites = 600000, .particles = 499997};
    assert_true(-(2 * (uint32_t)p.particles) % (2 * (uint32_t)p.particles) > 990000);
    assert_follows_rule(MX_SSEP, p, 1, 100000);
    assert_follows_rule(MX_TASEP, p, 1, 100000);
}

/* The generator's state 0 gives the draw 0, which every bound but a power of two rejects. */
TEST(a_rejection_in_one_lane_leaves_the_others_alone) {
    mx_exclusion_parameters p = {.sites = 12, .particles = 5, .density = NAN};
    assert_resolves(&mx_ssep_model, &p);
    mx_traits traits = mx_model_traits(&mx_ssep_model, &p);
    for (mx_isa isa = MX_BASELINE; isa <= mx_isa_best(); isa++) {
        assert_true(mx_isa_select(mx_isa_name(isa), &(mx_error){0}));
        mx_pool pool = {0};
        mx_bytes saved[2] = {0};
        for (int fast = 0; fast < 2; fast++) {
            const void *chain = mx_model_prepare(&mx_ssep_model, &p, 0, &pool);
            mx_batch *batch = mx_batch_new(&mx_ssep_model, &traits, chain, 64, &pool);
            mx_batch_start(batch, 1, "test", 0, 0);
            batch->chains.streams[21].state = 0;
            if (fast)
                mx_batch_open(batch);
            mx_batch_advance(batch, 300);
            mx_batch_sync(batch);
            for (int c = 0; c < 64; c++)
                mx_batch_save(batch, c, &saved[fast]);
        }
        assert_memory_equal(saved[0].data, saved[1].data, saved[0].size);
        mx_bytes_free(&saved[0]);
        mx_bytes_free(&saved[1]);
        mx_pool_free(&pool);
    }
}

TEST(coins_have_their_probability_and_are_independent) {
    enum { TOSSES = 100000 };
    const double chances[] = {0.5, 0.375, 0.3, 0.001, 0.97};
    mx_pcg stream = mx_pcg_stream(1, "coins", 0, 0);
    for (size_t i = 0; i < MX_COUNT_OF(chances); i++) {
        double p = chances[i], variance = MX_COINS * p * (1 - p), sum = 0, squares = 0;
        for (int toss = 0; toss < TOSSES; toss++) {
            int heads = __builtin_popcount(mx_toss((uint64_t)(p * 0x1p64), &stream));
            sum += heads - MX_COINS * p;
            squares += pow(heads - MX_COINS * p, 2);
        }
        assert_near(sum / TOSSES, 0, 5 * sqrt(variance / TOSSES));
        assert_near(squares / TOSSES / variance, 1, 5 * sqrt((2 + 1 / variance) / TOSSES));
    }
    assert_int_equal(mx_toss(0, &stream), 0);
    assert_int_equal(mx_toss(UINT64_MAX, &stream), UINT32_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_follow_the_rule_for_random_parameters),
        cmocka_unit_test(kernels_follow_the_rule_over_long_runs),
        cmocka_unit_test(the_tasep_circles_its_ring),
        cmocka_unit_test(kernels_follow_the_rule_on_sparse_lattices),
        cmocka_unit_test(kernels_reject_the_same_draws),
        cmocka_unit_test(a_rejection_in_one_lane_leaves_the_others_alone),
        cmocka_unit_test(coins_have_their_probability_and_are_independent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
