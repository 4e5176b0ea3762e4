/* Turns all that a ledger holds into the result file, one point at a time. */
#ifndef MX_REDUCE_H
#define MX_REDUCE_H

#include "job/ledger.h"

typedef struct {
    size_t points; /* written so far; the pulse may look at it */
    bool complete; /* none of them has work left */
} mx_reduced;

/* The new file holds all the ledger's work, finished or not, and replaces the old one only when it
   is whole. `scratch` is its name until then. */
bool mx_reduce(mx_ledger *ledger, const char *scratch, mx_pulse *pulse, mx_reduced *reduced,
               mx_error *error);

#endif
