/* Tells a job, such as a compiler, from a program that repeats its work. A job's memory follows its
 * input, and goes back when it is done. */
#ifndef HEAPLEDGER_GROWTH_JOB_H
#define HEAPLEDGER_GROWTH_JOB_H

#include "index/index.h"

/* Whether the process kept coming to new code in the middle of its life, and then ended by itself.
 * It does not depend on the filter. */
bool process_is_job(Analysis *analysis, const Process *process);

#endif
