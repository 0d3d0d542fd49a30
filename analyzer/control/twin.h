/* Makes the twin that a scan reads while its process runs on, and leaves nothing of it behind.
 *
 * Guarantees
 * - The twin is a clone with no exit signal, made without the C library: no atfork handler runs, no
 *   SIGCHLD comes, and no wait returns it. It has no descriptors, and never runs the program.
 * - It is made only if every page could be copied within the limits on memory, and is given up when
 *   they come close all the same, or the process ends or calls exec.
 * - It ends with the tracer, however that ends. Only the process can reap it, which takes a second
 *   pause; so the tracer's signals wait until that is done.
 *
 * It is for the process of a tracer: see tracer.h. */
#ifndef HEAPLEDGER_CONTROL_TWIN_H
#define HEAPLEDGER_CONTROL_TWIN_H

#include "common/scan/scanner.h"

/* Call it before the pause. */
TwinMaker twin_maker_new(int pid);

/* Ends the twin, if one was made. Returns for how many nanoseconds that paused the process. */
uint64_t twin_maker_finish(const TwinMaker *maker);

/* Completes "It was paused for the whole scan, since ...". NULL if there is nothing to explain. */
const char *why_no_twin(TwinVerdict verdict);

#endif
