/* The part of every rank but 0: it runs the units that it is granted. */
#ifndef MX_CREW_H
#define MX_CREW_H

#include "job/worker.h"
#include "run/ranks.h"

/* Works until rank 0 says to stop, and closes the journal. Errors and stops go to rank 0. */
void mx_crew_work(const mx_plan *plan, mx_ranks *ranks, mx_journal *journal, uint64_t segment,
                  mx_pulse *alarm);

#endif
