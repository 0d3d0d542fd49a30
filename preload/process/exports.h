/* The recorder's own table of dynamic symbols. */
#ifndef HEAPLEDGER_PROCESS_EXPORTS_H
#define HEAPLEDGER_PROCESS_EXPORTS_H

#include <stddef.h>

/* Makes the loader pass over these hooks from now on. A reference that is bound already stays so.
 * Calls the loader, with no lookup that fails. */
void exports_withdraw(const char *const *names, size_t count);

#endif
