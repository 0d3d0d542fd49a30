/* The handlers through which the C library tells the recorder of an exit. */
#ifndef HEAPLEDGER_LIFECYCLE_EXIT_HANDLERS_H
#define HEAPLEDGER_LIFECYCLE_EXIT_HANDLERS_H

#include <stdbool.h>

/* Registers them, once. Called before any other is registered, so that they run last. */
void exit_handlers_register(void);

void exit_handlers_expect_quick_exit(int status);
/* Brackets a call that forks and ends the parent, or else returns to say that it could not fork. */
void exit_handlers_expect_exit_after_fork(bool expected);

#endif
