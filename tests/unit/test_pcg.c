#include "support.h"

#include "pcg_lanes.h"

#include <gsl/gsl_cdf.h>

void oracle_draws(uint64_t seed, uint64_t sequence, uint64_t skip, uint32_t *draws, size_t count);

TEST(the_generator_matches_its_authors_code) {
    for (uint64_t seed = 0; seed < 50; seed++) {
        uint64_t sequence = seed * 0x9e3779b97f4a7c15u, skip = seed * seed * seed << (seed % 40);
        /* The authors' seeding: one step from seed + increment. */
        mx_pcg stream = {seed + (2 * sequence + 1), 2 * sequence + 1};
        mx_pcg_skip(&stream, 1 + skip);
        uint32_t want[LANE_DRAWS], along[LANE_DRAWS], across[LANE_DRAWS];
        oracle_draws(seed, sequence, skip, want, LANE_DRAWS);
        for (mx_isa isa = MX_BASELINE; isa <= mx_isa_best(); isa++) {
            assert_true(mx_isa_select(mx_isa_name(isa), &(mx_error){0}));
            MX_ISA_PICK(draw_in_lanes)(stream, along, across);
            assert_memory_equal(along, want, sizeof want);
            assert_memory_equal(across, want, sizeof want);
        }
        for (int i = 0; i < LANE_DRAWS; i++)
            assert_int_equal(mx_pcg_next(&stream), want[i]);
    }
}

/* Streams that differ in the increment alone fail this by hundreds of standard deviations. */
TEST(neighbouring_chains_are_independent) {
    enum { STREAMS = 32768, DRAWS = 100 };
    static mx_pcg streams[STREAMS];
    for (int i = 0; i < STREAMS; i++)
        streams[i] = mx_pcg_stream(1, "chain", 0, i);
    for (int draw = 0; draw < DRAWS; draw++) {
        double counts[256] = {0}, expected = STREAMS / 2.0 / 256, chi_square = 0;
        for (int i = 0; i < STREAMS; i += 2)
            counts[mx_pcg_next(&streams[i]) >> 28 << 4 | mx_pcg_next(&streams[i + 1]) >> 28]++;
        for (int cell = 0; cell < 256; cell++)
            chi_square += pow(counts[cell] - expected, 2) / expected;
        assert_true(chi_square < gsl_cdf_chisq_Qinv(1e-6 / DRAWS, 255));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_generator_matches_its_authors_code),
                                       cmocka_unit_test(neighbouring_chains_are_independent)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
