/* Every resident byte of one process at one moment: the ledger, and the detail behind it. */
#ifndef HEAPLEDGER_RESIDENT_CENSUS_H
#define HEAPLEDGER_RESIDENT_CENSUS_H

#include "model/replay.h"
#include "resident/ledger.h"
#include "resident/page_map.h"

/* The live blocks of one stack on one heap. */
typedef struct {
  const Process *process; /* The one that allocated them. */
  StackId stack;
  HeapId heap;
  Amount amount;
  uint64_t resident_bytes;
  uint64_t pinned_on_pages; /* The unused part of the pages that they sit on. */
  uint64_t pinned_beneath;  /* Free pages between them and the next live block below. */
  double age_ns;            /* The sum over the blocks. */

  /* Of the freed blocks that once filled what they pin. */
  StackId neighbour;           /* The commonest stack, or NO_STACK. */
  uint64_t neighbour_votes;    /* Private. */
  double neighbour_weight;     /* Pinned bytes whose history is known. */
  double neighbour_lifetime_ns; /* The sum over those bytes. */
} CensusSite;

typedef struct {
  uint64_t rows[LEDGER_HEAP_ROWS];
  GArray *threads; /* Utid: those that use it now or, without a scan, that used it last. */
} CensusArena;

/* Class N has the sizes above half of 2^N, up to 2^N. */
enum { SIZE_CLASSES = 65 };

typedef struct {
  Amount amount;
  uint64_t resident_bytes, overhead_bytes, pinned_bytes;
} SizeClass;

/* Runs of free addresses that are at least partly resident. */
typedef struct {
  uint64_t count, bytes, resident_bytes;
} GapClass;

typedef struct {
  HeapId heap;
  Amount amount;
  uint64_t backing_bytes, resident_bytes; /* Of the blocks that it declared as its backing. */
} CensusPool;

/* Sites, categories and size classes hold only the blocks that pass the filter. */
typedef struct {
  Ledger ledger;
  PageMap map;
  GArray *sites;      /* CensusSite: of malloc blocks, and of the program's own mappings. */
  GArray *categories; /* uint64_t: shallow resident bytes, by CategoryId. It may be short. */
  GArray *arenas;     /* CensusArena, the main one first. Under another allocator, just one. */
  GArray *pools;      /* CensusPool */
  SizeClass sizes[SIZE_CLASSES];
  GapClass gaps[SIZE_CLASSES];
  uint64_t largest_gap_address, largest_gap_bytes;

  uint64_t top_bytes, cached_bytes; /* Under glibc, the two parts of LEDGER_KEPT. */
  uint64_t beneath_bytes;           /* Free pages that lie beneath a live block. */
  uint64_t beneath_cache_bytes;     /* Those that lie beneath nothing but a chunk in tcache. */
  uint64_t lazily_freed_bytes;      /* Resident, but the kernel may take them at any time. */
  uint64_t huge_bytes, blank_huge_bytes; /* In transparent huge pages; of those, only zeros. */
  uint64_t mmap_threshold;               /* glibc's, or 0 if it is fixed or not known. */
  uint64_t threshold_bytes;              /* Free pages that its rise keeps resident. */
} Census;

/* The ledger alone, in an observer's `scan` callback. False if the scan is not whole. */
bool census_measure_ledger(const Process *process, const Live *live, const Scan *scan,
                           Ledger *ledger);

void census_free(Census *census);

#endif
