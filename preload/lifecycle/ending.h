/* The end of an image's recording: by exit, by exec or by a detach. */
#ifndef HEAPLEDGER_LIFECYCLE_ENDING_H
#define HEAPLEDGER_LIFECYCLE_ENDING_H

#include "common/format/records.h"

#include <stdbool.h>

void ending_start(void);

/* `orderly` is false for _exit and quick_exit. */
void image_exit(int status, bool orderly);
/* For an exit that was only expected. */
void image_after_failed_exit(void);

void image_detach(void);

void image_before_exec(const char *program, Obstacle obstacle);
void image_after_failed_exec(void);

#endif
