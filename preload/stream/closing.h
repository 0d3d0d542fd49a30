/* Closes the trace: moves every stream into it, and adds the record that says how things ended.
 * None of it is needed to keep events. */
#ifndef HEAPLEDGER_STREAM_CLOSING_H
#define HEAPLEDGER_STREAM_CLOSING_H

#include "common/file/bookends.h"
#include "file/space.h"

#include <stdbool.h>

void closing_start(void);

/* `how` says why; the rest of the record is filled in. Events go on being recorded. */
void image_end(End how);

/* Stops for good, with one warning. The caller holds no stream's lock. */
void image_stop(Trouble trouble);
const char *trouble_text(Trouble trouble);
void warn_of_trouble(const char *what, Trouble trouble);

/* For the exiting thread: writes out the events that it has had since the end was recorded. */
void image_end_again(void);
/* For other threads: if the image is ending, waits a while, so as not to be killed in mid-write. */
void image_await_end(void);
/* If this is false under a stream's lock, what is written under that lock precedes the end. */
bool image_is_ending(void);

#endif
