/* How to divert the entry points of an allocator that is built into a module.
 *
 * The recorder runs `heapledger-plan FILE FAMILIES CELLS`, which writes one Plan to its standard
 * output. FAMILIES are those that the recorder has seen signs of, and CELLS is where it has room
 * for an array of Cell. Both are in hexadecimal. Every address is less the module's load bias. */
#ifndef HEAPLEDGER_ALLOCATORS_PLAN_H
#define HEAPLEDGER_ALLOCATORS_PLAN_H

#include "common/allocators/entry_points.h"

#include <stddef.h>

#define PLANNER_NAME "heapledger-plan"

enum {
  PLAN_VERSION = 2,
  MAX_DIVERSIONS = 192,
  MAX_EXTENTS = 4096,
  MAX_PATCH_BYTES = 8,
  CELL_CODE_BYTES = 56,
  REFUSAL_BYTES = 256,
};

typedef struct {
  uint64_t start, bytes;
} Extent;

typedef struct {
  uint64_t count;
  Extent at[MAX_EXTENTS];
} Extents;

/* Bytes of the file that must be the same in memory. */
typedef struct {
  Extent extent;
  uint64_t checksum;
} Witness;

/* What stands between an entry point and its hook, within reach of a jump from the module. */
typedef struct {
  uint64_t hook; /* The recorder fills it in. */
  uint8_t to_hook[CELL_CODE_BYTES];
  uint8_t original[CELL_CODE_BYTES]; /* Does what the patch has displaced, and goes on after it. */
} Cell;

typedef struct {
  EntryPoint entry;
  Witness function;
  Extent patched;
  uint8_t patch[MAX_PATCH_BYTES];
  Cell cell;
} Diversion;

typedef struct {
  uint32_t version;
  uint32_t families;
  char refusal[REFUSAL_BYTES]; /* Why it must be left alone, as a clause; or empty. */
  bool fakes_calls;            /* A cell pushes a return address, which a shadow stack forbids. */
  Witness build_id;
  uint64_t visit_heap; /* VISIT_HEAP_NAME, or 0. */
  Extents code, data;  /* The allocator's own, as far as their names tell. */
  uint64_t count;
  Diversion diversions[MAX_DIVERSIONS];
} Plan;

/* FNV-1a. */
static inline uint64_t witness_checksum(const uint8_t *bytes, size_t count) {
  uint64_t sum = UINT64_C(0xcbf29ce484222325);
  for (size_t i = 0; i < count; i++) sum = (sum ^ bytes[i]) * UINT64_C(0x100000001b3);
  return sum;
}

#endif
