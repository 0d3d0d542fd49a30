/* Which blocks the reports are about. It is the same in every report: totals and peaks are those of
 * the blocks that pass. index/selection.h applies it. */
#ifndef HEAPLEDGER_ANALYSIS_FILTER_H
#define HEAPLEDGER_ANALYSIS_FILTER_H

#include "analysis/ids.h"

/* All zeros selects the whole malloc heap. A block must pass every part that is set. */
typedef struct {
  char *heap;     /* "malloc", "mmap", a declared heap's name (with those below it), or "all". */
  char *thread;   /* A tid, or a pattern for the allocating thread's name. */
  char *category; /* A path, with everything below it. */
  char *function; /* A pattern for any function on the allocating stack. */
  uint64_t min_size;
  uint64_t size_limit; /* One more than the largest size, or 0. */
} FilterOptions;

typedef struct Analysis Analysis;
typedef struct Filter Filter;

/* Copies `options`. */
Filter *filter_new(Analysis *analysis, const FilterOptions *options);
/* Selects every heap of that kind, whole. */
Filter *filter_new_of_kind(Analysis *analysis, HeapKind kind);
void filter_free(Filter *filter);

const FilterOptions *filter_options(const Filter *filter);

/* Whether it selects the whole malloc heap and nothing else. */
bool filter_is_default(const Filter *filter);

/* Whether the user chose no blocks at all. A status is then about every heap. */
bool filter_is_unset(const Filter *filter);

/* Whether it leaves out any block of the heaps that it selects. */
bool filter_narrows(const Filter *filter);

bool filter_selects_heap(Filter *filter, HeapId heap);
bool filter_selects_bin(Filter *filter, const Bin *bin);
bool filter_selects_size(const Filter *filter, uint64_t size);

/* The finest thing that it tells apart. */
typedef enum { GRAIN_HEAP_KIND, GRAIN_GROUP, GRAIN_BIN, GRAIN_BLOCK } Grain;
Grain filter_grain(const Filter *filter);
/* The only kind of heap that it selects. It has no meaning with GRAIN_BLOCK. */
HeapKind filter_heap_kind(const Filter *filter);

/* Warns, and returns true, if the heap, category or thread is none of the recording's. Call it
 * once the report is made. */
bool filter_warn_of_unknown_names(Filter *filter);

/* "the malloc heap", "the mmap heap, thread 'io', sizes from 1.00 KiB". The caller frees it. */
char *filter_describe(const Filter *filter);

#endif
