/* Lends code to one thread of a process that has no recorder.
 *
 * The loan is a copy of finish/, in an anonymous mapping of a few pages. The thread unmaps it as it
 * returns to the program, so the tracer need not stay, and nothing is left behind. */
#ifndef HEAPLEDGER_PAUSE_LOAN_H
#define HEAPLEDGER_PAUSE_LOAN_H

#include "common/pause/state.h"
#include "pause_cpu.h"

/* Only a tracer outside the process lends. */
static inline bool loan_is_offered(const Pause *pause) { return !pause->request.caller; }

/* As cpu_enter_finisher(). */
uint64_t loan_finisher(Pause *pause, Thread *thread, const Stop *stop);

#endif
