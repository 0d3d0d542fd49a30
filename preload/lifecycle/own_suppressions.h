/* The functions that a program defines for LeakSanitizer to call. */
#ifndef HEAPLEDGER_LIFECYCLE_OWN_SUPPRESSIONS_H
#define HEAPLEDGER_LIFECYCLE_OWN_SUPPRESSIONS_H

/* Calls the loader, once for each program. */
void own_suppressions_find(void);

/* For each image that is being recorded. */
void own_suppressions_record(void);

/* At an orderly exit: asks __lsan_is_turned_off, and records a rule that hides all if it is. */
void own_suppressions_finish(void);

#endif
