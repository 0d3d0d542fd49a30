/* What the programs in this folder do with their allocators. tests/e2e/allocators.c has the counts.
 */
#ifndef ALLOCATORS_SUBJECT_H
#define ALLOCATORS_SUBJECT_H

#include "host.h"

static void *volatile last;
static void *volatile held;

FRAME static void pass_through(void) { free(realloc(keep(calloc(1, 40)), 200)); }
FRAME static void lose(void) { last = calloc(1, 3000); }
FRAME static void hold(void) { held = malloc(700); }

static inline void use_allocator(void) {
  hold();
  for (int i = 0; i < 100; i++) lose();
  last = NULL;
  for (int i = 0; i < 5000; i++) pass_through();
}

#endif
