/* Walks on a path of `sites` sites: the plain one, and its lifting by Diaconis, Holmes and Neal. */
#ifndef MX_WALK_H
#define MX_WALK_H

#include "base/isa.h"
#include "models/model.h"

enum { MX_WALK_ANYWHERE, MX_WALK_AT_THE_END };

typedef struct {
    int64_t sites, start;
    double reversal;
    bool lifted;
    uint32_t reverse_below; /* a draw below it has the probability `reversal`, to within 2^-33 */
} mx_walk;

typedef struct {
    int32_t position;
    int32_t direction; /* +1 or -1; always +1 in the plain walk */
} mx_walker;

MX_ISA_DECLARE(const mx_kernel, mx_walk_kernel);

#endif
