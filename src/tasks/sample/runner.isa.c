#include "tasks/sample/runner.h"
#include "base/lanes.h"

#include <string.h>

/* Infinities and NaNs alone have every exponent bit set, so that adding one carries into the sign.
 */
bool MX_ISA_NAME(mx_all_finite)(const double *values, int64_t count) {
    enum { WIDTH = MX_LANES / 2 };
    const uint64_t exponent = (uint64_t)0x7ff << 52, unit = (uint64_t)1 << 52;
    mx_u64s carries = {0};
    int64_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        mx_u64s bits;
        memcpy(&bits, values + i, sizeof bits);
        carries |= (bits & exponent) + unit;
    }
    bool finite = true;
    for (int lane = 0; lane < WIDTH; lane++)
        finite &= !(carries[lane] >> 63);
    for (; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}
