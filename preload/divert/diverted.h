/* The allocators whose entry points lead to the recorder's gates, and those that were left alone.
 * It is all written while the hooks are installed, and only read afterwards. */
#ifndef HEAPLEDGER_DIVERT_DIVERTED_H
#define HEAPLEDGER_DIVERT_DIVERTED_H

#include "common/allocators/plan.h"
#include "divert_cpu.h"
#include "state/state.h"

typedef struct {
  Span module;
  uintptr_t bias;
  const Extents *code, *data; /* NULL unless their names tell which parts are the allocator's. */
  bool fills_module;          /* The module is nothing but this allocator. */
  void *visit_heap;
} Allocator;

typedef struct {
  EntryPoint entry;
  uintptr_t address;
  void *original; /* Does what the function did before. */
  const Allocator *allocator;
} Diverted;

/* By the number of their gates. */
extern HIDDEN Diverted diverted[GATE_COUNT];

/* Returns a copy that lasts, or NULL if there is no room for it and as many functions. */
const Allocator *diverted_add_allocator(Allocator allocator, size_t functions);
/* Returns the number of its gate. */
size_t diverted_add(Diverted function);
/* NULL if no function was diverted there. */
const Diverted *diverted_at(uintptr_t address);

/* Each in turn, and then NULL. */
const Allocator *diverted_allocator(size_t index);

/* Whether a call from `address` is one that an allocator makes on behalf of its caller. */
bool diverted_is_inner_call(uintptr_t address);
/* Whether memory that is mapped from `address` is an allocator's. */
bool diverted_is_mapping_call(uintptr_t address);

/* Notes what was left alone, for each image's recording. */
void diverted_add_miss(const char *description);
/* Each in turn, and then NULL. */
const char *diverted_miss(size_t index);

#endif
