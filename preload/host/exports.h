/* Changes which functions the loader binds calls to. All of these call the loader, with no lookup
 * that fails, and are for the installing of the hooks. */
#ifndef HEAPLEDGER_HOST_EXPORTS_H
#define HEAPLEDGER_HOST_EXPORTS_H

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* Makes the loader pass over these hooks from now on. A reference that is bound already stays so.
 */
void exports_withdraw(const char *const *names, size_t count);

/* Sends every reference to another library's `function`, bound already or not, to `hook`. Unlike an
 * exported hook, this does not make the function seem to exist in programs that lack it. */
void exports_divert(const void *function, const void *hook);

typedef struct {
  ElfW(Sym) * symbol;
  const void *function, *hook;
} Redirection;

/* The same for several functions of one library. Returns false if it could change nothing. */
bool exports_divert_all(const Redirection *redirections, size_t count);

/* In a recorder that came late, the above only lists them here for host/bindings.h, which can
 * also undo them. */
bool exports_defer(Redirection redirection);
const Redirection *exports_deferred(size_t *count);

/* Changes a word of a module, in one step, if it is still `expected`. */
bool exports_exchange(uintptr_t *word, uintptr_t expected, uintptr_t value);
/* Changes a part of a module, read-only or not, unless the system forbids that. */
void exports_overwrite(void *start, const void *bytes, size_t count);

#endif
