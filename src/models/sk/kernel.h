/* The fast kernel and its single-spin engines; see replicas.h. */
#ifndef MX_SK_KERNEL_H
#define MX_SK_KERNEL_H

#include "base/isa.h"
#include "models/sk/replicas.h"

MX_ISA_DECLARE(const mx_kernel, mx_sk_kernel);

/* Random sites, with cached fields. */
MX_ISA_DECLARE(const mx_sk_engine, mx_sk_random_engine);
/* Sweeps with cached fields, whose cost follows the flips: for few or cold replicas. */
MX_ISA_DECLARE(const mx_sk_engine, mx_sk_sweep_engine);
/* Sweeps with a replica in each lane, whose cost does not depend on beta. It declines where the
   other is faster. */
MX_ISA_DECLARE(const mx_sk_engine, mx_sk_lookup_engine);

#endif
