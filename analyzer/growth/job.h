/* Tells a job, such as a compiler, from a program that repeats its work. A job's memory follows its
 * input, and goes back when it is done. */
#ifndef HEAPLEDGER_GROWTH_JOB_H
#define HEAPLEDGER_GROWTH_JOB_H

#include "index/index.h"

/* Whether the process kept coming to new code in the middle of its life, and then ended by itself.
 * It does not depend on the filter. */
bool process_is_job(Analysis *analysis, const Process *process);

/* What a heap gained after the first quarter of the job's life and never gave back, if it rose in
 * both middle quarters. It needs no search of the stacks. */
uint64_t job_piled_up(Analysis *analysis, const Process *process, HeapKind kind);

#endif
