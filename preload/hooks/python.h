#ifndef HEAPLEDGER_HOOKS_PYTHON_H
#define HEAPLEDGER_HOOKS_PYTHON_H

/* Has each module looked at as it is defined, and wraps the allocator of one that is CPython. */
void python_install(void);
/* After a detach: leaves the interpreter as it was, to be found anew by the next recording. */
void python_release(void);

#endif
