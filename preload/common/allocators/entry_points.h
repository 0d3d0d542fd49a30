/* The functions through which programs call an allocator, and what their arguments mean. */
#ifndef HEAPLEDGER_ALLOCATORS_ENTRY_POINTS_H
#define HEAPLEDGER_ALLOCATORS_ENTRY_POINTS_H

#include <stdbool.h>
#include <stdint.h>

/* Whose names a module has, as a set. */
typedef enum {
  FAMILY_LIBC = 1, /* malloc and the rest, whoever wrote them. */
  FAMILY_JEMALLOC = 2,
  FAMILY_MIMALLOC = 4,
  FAMILY_TCMALLOC = 8,
  FAMILY_OPERATORS = 16,
  FAMILY_RUST = 32, /* A #[global_allocator] that is written in Rust. It has no entry points. */
  FAMILIES_KNOWN = FAMILY_JEMALLOC | FAMILY_MIMALLOC | FAMILY_TCMALLOC,
} Families;

typedef enum {
  ENTRY_ALLOCATE,
  ENTRY_NEW,            /* It may call the new-handler, and throw. */
  ENTRY_ALLOCATE_INTO,  /* As posix_memalign. */
  ENTRY_COPY_TEXT,      /* As strdup. It returns its block argument, if it is given one. */
  ENTRY_RESIZE,         /* As realloc. */
  ENTRY_RESIZE_OR_FREE, /* As reallocf. */
  ENTRY_RESIZE_INTO,    /* As reallocarr, which is given the place of the pointer. */
  ENTRY_STRETCH,        /* As jemalloc's xallocx. */
  ENTRY_FREE,
  ENTRY_MEASURE,      /* As malloc_usable_size. */
  ENTRY_DESTROY_HEAP, /* mimalloc's: it frees all the blocks of a heap. */
  ENTRY_HOUSEKEEPING, /* It calls other entry points for blocks that are the allocator's own. */
} EntryKind;

enum { MAX_ARGUMENTS = 6 };

typedef struct {
  uint8_t kind; /* EntryKind */
  /* Which argument is each of these, from 1; or 0 if there is none. */
  uint8_t block, count, size, alignment, jemalloc_flags;
} EntryPoint;

/* Returns false unless `name` is an entry point of one of `families`. */
bool entry_point_named(const char *name, Families families, EntryPoint *entry);

/* The name of the first known family in the set, or "malloc". */
const char *family_name(Families families);

/* mimalloc's function that ENTRY_DESTROY_HEAP needs. */
#define VISIT_HEAP_NAME "mi_heap_visit_blocks"

#endif
