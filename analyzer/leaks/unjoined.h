/* Verdicts on the `stacks` heap. A thread that has ended keeps its stack until it is joined. At
 * exit that stack is lost. At a snapshot it is lost if the program no longer has the thread's
 * handle. */
#ifndef HEAPLEDGER_LEAKS_UNJOINED_H
#define HEAPLEDGER_LEAKS_UNJOINED_H

#include "leaks/retention.h"

typedef struct {
  const Block *block;
  uint64_t resident_bytes; /* With those that are swapped out. */
  Verdict verdict;
  Root root; /* Its running thread, or where its handle is; else ROOT_NONE. */
} StackVerdict;

/* StackVerdict, for the process's own stacks, in order of address. */
GArray *judge_stacks(const Retention *retention, const Scan *scan);

#endif
