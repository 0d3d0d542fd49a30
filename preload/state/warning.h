/* The recorder's one line on stderr. */
#ifndef HEAPLEDGER_STATE_WARNING_H
#define HEAPLEDGER_STATE_WARNING_H

#include "common/os/text.h"

/* Notes which file stderr is. A warning is dropped if the program has put another in its place. */
void warning_note_stderr(void);

/* Prints "heapledger: WHAT: WHY (the text of `error`, unless it is 0)", once for a process and
 * the children that it forks afterwards. It raises no signal. */
void warn_once(const char *what, const char *why, int error);
/* Adds the last two parts of that. */
void warning_explain(Text *text, const char *why, int error);

#endif
