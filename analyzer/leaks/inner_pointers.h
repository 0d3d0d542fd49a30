/* The pointers into a block's middle that a language makes by design, and that hold the block as
 * firmly as one to its start. They need no debug information. See docs/leaks.md. */
#ifndef HEAPLEDGER_LEAKS_INNER_POINTERS_H
#define HEAPLEDGER_LEAKS_INNER_POINTERS_H

#include "leaks/classes.h"

typedef struct {
  const ProcessState *state;
  const BlockIndex *index;
  const Classes *classes;
  Vector makers; /* Private. */
} InnerPointers;

bool has_known_form(InnerPointers *inner, uint32_t block, uint64_t offset);

static inline void inner_pointers_clear(InnerPointers *inner) { vector_clear(&inner->makers); }

#endif
