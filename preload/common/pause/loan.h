/* Lends code to one thread of a process that has no recorder.
 *
 * The loan is a copy of finish/, in an anonymous mapping of a few pages. The thread unmaps it as it
 * returns to the program, so the tracer need not stay, and nothing is left behind. */
#ifndef HEAPLEDGER_PAUSE_LOAN_H
#define HEAPLEDGER_PAUSE_LOAN_H

#include "common/finish/visit.h"
#include "common/pause/errand.h"

/* Only a tracer outside the process lends. */
static inline bool loan_is_offered(const Pause *pause) { return !pause->request.caller; }

/* As cpu_enter_finisher(). */
uint64_t loan_finisher(Pause *pause, Thread *thread, const Stop *stop);

typedef struct {
  uint64_t start;
  uint64_t visit; /* The address of the process's copy. */
  SavedThread saved;
} Loan;

/* Sends the thread on a visit: it is HOLD_VISITING, and runs. Returns 0, or as an errand does. */
long loan_start_visit(Pause *pause, Thread *thread, const Visit *visit, Loan *loan);
/* At VISIT_DONE: copies the visit back, and puts the thread back as it was. False if it has not
 * waited for that, and is on its own way back. */
bool loan_end_visit(Pause *pause, Thread *thread, const Loan *loan, Visit *visit);
/* Returns false once the loan is gone. */
bool loan_read_progress(const Thread *thread, const Loan *loan, VisitProgress *progress);

#endif
