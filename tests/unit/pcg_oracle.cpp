// The generator as its authors implement it, for test_pcg.c.
#include <cstddef>
#include <cstdint>
#include <pcg_random.hpp>

extern "C" void oracle_draws(uint64_t seed, uint64_t sequence, uint64_t skip, uint32_t *draws,
                             size_t count) {
    pcg32 generator(seed, sequence);
    generator.advance(skip);
    for (size_t i = 0; i < count; i++)
        draws[i] = generator();
}
