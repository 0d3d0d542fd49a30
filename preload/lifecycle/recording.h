/* Starts an image's recording: its files, its header and its definitions. The hooks are installed
 * already, and only forward until then. Call these between internal_begin() and internal_end(). */
#ifndef HEAPLEDGER_LIFECYCLE_RECORDING_H
#define HEAPLEDGER_LIFECYCLE_RECORDING_H

#include "file/space.h"

/* Starts as `settings` say. */
Trouble recording_start(void);
/* Gives back the memory and descriptors of one that has stopped, or failed to start, so that
 * another can follow. No thread may be inside the recorder, unless it has entered a stream. */
void recording_release(void);

/* Adds what needs every module to be loaded and ready to be called. Calls the loader. */
void recording_describe_modules(void);

/* In a forked child: lets go of the parent's files, and starts its own if the parent recorded. */
void recording_continue_in_child(void);

#endif
