/* A child that does one job of the keeper's, and that yields to the program in every way. */
#ifndef HEAPLEDGER_KEEPER_WORKER_H
#define HEAPLEDGER_KEEPER_WORKER_H

#include "keeper/jobs.h"

#include <sys/types.h>

typedef struct {
  pid_t pid; /* 0 once it has ended. */
  bool succeeded;
  int64_t cpu_us;
  int64_t overhead_us; /* Of that, all but the replay of events: mostly loading and saving. */
} Worker;

/* Call it once, before the first. */
void workers_prepare(void);

/* Unless it `is_urgent`, it gets only the CPU time that nothing else wants. It ends, wherever it
 * is, as soon as nothing is being recorded. */
Worker worker_start(KeeperJob job, uint64_t keep, bool is_urgent);
/* Waits for at most so long. Returns whether it has ended. */
bool worker_await(Worker *worker, int64_t microseconds);
void worker_kill(Worker *worker);
/* Kills it, but hardly waits: on a busy machine, one that is not urgent takes seconds to end. */
void worker_dismiss(Worker *worker);

#endif
