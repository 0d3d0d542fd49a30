/* Which process is being recorded. An image lasts from a fork or an exec until the next, or the
 * end. */
#ifndef HEAPLEDGER_STATE_IMAGE_H
#define HEAPLEDGER_STATE_IMAGE_H

#include "common/os/compiler.h"

#include <stdbool.h>

typedef struct {
  int pid;
  bool forked;
  bool inherited_heap; /* An image that it was forked from has recorded an allocation. */
} ImageIdentity;
extern HIDDEN ImageIdentity this_image;

/* Whether the caller is the recorded process itself, not a vfork child that shares its memory. */
bool image_is_caller(void);

#endif
