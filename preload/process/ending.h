/* The end of an image's recording: by exit, by exec, or because it cannot go on.
 * None of it is needed to keep events. It moves them into the trace and says how things ended. */
#ifndef HEAPLEDGER_PROCESS_ENDING_H
#define HEAPLEDGER_PROCESS_ENDING_H

#include "file/space.h"

#include <stdbool.h>

void ending_start(void);
/* Registers the exit handler, once. Called before any other is registered, so that it runs last. */
void ending_register(void);

void ending_expect_quick_exit(int status);
/* Brackets a call that forks and ends the parent, or else returns to say that it could not fork. */
void ending_expect_exit_after_fork(bool expected);

/* `orderly` is false for _exit and quick_exit. */
void image_exit(int status, bool orderly);
void image_before_exec(const char *program, Obstacle obstacle);
void image_after_failed_exec(void);
void image_end_untraced(void);

/* Stops for good, with one warning. The caller holds no stream's lock. */
void image_stop(Trouble trouble);
void warn_of_trouble(const char *what, Trouble trouble);

/* For the exiting thread: writes out the events that it has had since the end was recorded. */
void image_end_again(void);
/* For other threads: if the image is ending, waits a while, so as not to be killed in mid-write. */
void image_await_end(void);
/* If this is false under a stream's lock, what is written under that lock precedes the end. */
bool image_is_ending(void);

#endif
