/* Which process is being recorded. An image lasts from a fork or an exec until the next, or the
 * end. */
#ifndef HEAPLEDGER_STATE_IMAGE_H
#define HEAPLEDGER_STATE_IMAGE_H

#include "common/os/compiler.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int pid;
  bool forked;
  bool inherited_heap; /* An image that it was forked from has recorded an allocation. */
  bool joined;         /* `attach` began the recording, here or before a fork. */
  bool detached;
  /* Rises when a recording begins and when its memory is given back, but not at a fork. No thread
   * can reach another's thread-local data, so each notes the era that its own is from. */
  uint32_t era;
} ImageIdentity;
extern HIDDEN ImageIdentity this_image;

/* Whether the caller is the recorded process itself, not a vfork child that shares its memory. */
bool image_is_caller(void);

#endif
