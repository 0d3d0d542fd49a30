/* Leads a running program's calls to the hooks, and back. It does nothing unless `host.is_late`.
 *
 * A function's entry in its library's table of symbols is changed, which is what a later dlopen,
 * dlsym or lazy binding finds. So is each reference that the loader has filled in, in every module.
 * No code is changed, and each word changes in one step, so threads may be anywhere. A pointer that
 * the program has copied keeps leading where it did: past the hooks, or to one that passes it on.
 */
#ifndef HEAPLEDGER_HOST_BINDINGS_H
#define HEAPLEDGER_HOST_BINDINGS_H

#include <stdbool.h>

/* Lists the exported hooks with exports_defer(). Calls the loader, once for each program. */
void bindings_list_hooks(void);

/* False if the system does not let a table of symbols be changed. */
bool bindings_apply(void);
void bindings_undo(void);

#endif
