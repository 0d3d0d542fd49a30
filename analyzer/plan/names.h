/* What the names of symbols say about an allocator. */
#ifndef HEAPLEDGER_PLAN_NAMES_H
#define HEAPLEDGER_PLAN_NAMES_H

#include "common/allocators/entry_points.h"

typedef enum {
  ROLE_NONE,
  ROLE_OWN,      /* A part of the allocator. */
  ROLE_CORE,     /* One that only an entry point calls, so any other caller has a copy of that. */
  ROLE_OPERATOR, /* operator new or delete. */
  ROLE_ENTRY,
} Role;

/* Sets `*entry` for the last two. */
Role role_of(const char *symbol, Families families, EntryPoint *entry);

/* Whether a global is the allocator's, so that what it points at is not held by the program. */
bool is_own_variable(const char *symbol, Families families);

/* Whether two symbols are parts or copies of one function, as `free` and `free.cold` are. */
bool is_same_function(const char *symbol, const char *other);

#endif
