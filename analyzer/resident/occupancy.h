/* Every resident byte of one process at one moment: the ledger, and the detail behind it. */
#ifndef HEAPLEDGER_RESIDENT_OCCUPANCY_H
#define HEAPLEDGER_RESIDENT_OCCUPANCY_H

#include "pages/neighbours.h"
#include "resident/heap_shape.h"
#include "resident/page_map.h"

/* The live blocks of one stack on one heap. */
typedef struct {
  const Process *process; /* The one that allocated them. */
  StackId stack;
  BinId order; /* As in SitePart. */
  HeapId heap;
  Amount amount;
  uint64_t resident_bytes;
  uint64_t pinned_on_pages; /* The unused part of the pages that they sit on. */
  uint64_t pinned_beneath;  /* Free pages between them and the next live block below. */
  double age_ns;            /* The sum over the blocks. */

  /* Of the freed blocks that once filled what they pin. */
  StackVote neighbour;         /* The commonest stack, or NO_STACK. */
  double neighbour_bytes;      /* Pinned bytes whose history is known. */
  double neighbour_byte_ns;    /* The sum of the lifetimes of those bytes. */
  uint64_t pinned_in_pymalloc; /* Of both kinds of pinned bytes, those in Python's arenas. */
} OccupancySite;

/* Means, in nanoseconds. */
static inline uint64_t occupancy_site_age(const OccupancySite *site) {
  return (uint64_t)MIN(site->age_ns / (double)MAX(site->amount.blocks, 1), (double)INT64_MAX);
}

static inline uint64_t occupancy_site_neighbour_lifetime(const OccupancySite *site) {
  return (uint64_t)MIN(site->neighbour_byte_ns / MAX(site->neighbour_bytes, 1), (double)INT64_MAX);
}

typedef struct {
  uint64_t resident_bytes; /* Without its descendants'. */
  Amount amount;
  CategoryId id;
} OccupancyCategory;

typedef struct {
  uint64_t rows[LEDGER_HEAP_ROWS];
  GArray *threads;  /* Utid: those that use it now or, without a scan, that used it last. */
  bool is_pymalloc; /* It stands for all of Python's. */
} OccupancyArena;

static inline uint64_t occupancy_arena_bytes(const OccupancyArena *arena) {
  uint64_t bytes = 0;
  for (size_t row = 0; row < LEDGER_HEAP_ROWS; row++) bytes += arena->rows[row];
  return bytes;
}

/* Class N has the sizes above half of 2^N, up to 2^N. */
enum { SIZE_CLASSES = 64 };

static inline uint64_t size_class_limit(unsigned class) { return UINT64_C(1) << class; }

static inline unsigned size_class_of(uint64_t size) {
  return size <= 1 ? 0 : MIN(g_bit_storage(size - 1), SIZE_CLASSES - 1);
}

typedef struct {
  Amount amount;
  uint64_t resident_bytes, overhead_bytes, pinned_bytes;
} SizeClass;

/* Runs of free addresses that are at least partly resident. */
typedef struct {
  uint64_t count, bytes, resident_bytes;
} GapClass;

typedef struct {
  uint64_t resident_bytes, backing_bytes; /* Of the blocks that it declared as its backing. */
  Amount amount;
  HeapId heap;
} OccupancyPool;

/* Sites, categories and size classes hold only the blocks that pass the filter. */
typedef struct {
  Ledger ledger;
  PageMap map;
  GArray *sites;      /* OccupancySite: of malloc blocks, and of the program's own mappings. */
  GArray *categories; /* OccupancyCategory, the most resident first. */
  GArray *arenas;     /* OccupancyArena, the main one first. Under another allocator, just one. */
  GArray *pools;      /* OccupancyPool, likewise. */
  SizeClass sizes[SIZE_CLASSES];
  GapClass gaps[SIZE_CLASSES];
  AddressRange largest_gap; /* By its resident bytes. */
  uint64_t largest_gap_resident_bytes;

  uint64_t top_bytes, cached_bytes;      /* Under glibc, the two parts of LEDGER_KEPT. */
  uint64_t beneath_bytes;                /* Free pages that lie beneath a live block. */
  uint64_t beneath_cache_bytes;          /* Those that lie beneath nothing but a chunk in tcache. */
  uint64_t lazily_freed_bytes;           /* Resident, but the kernel may take them at any time. */
  uint64_t huge_bytes, blank_huge_bytes; /* In transparent huge pages; of those, only zeros. */
  bool caches_known;
  uint64_t mmap_threshold;  /* glibc's, or 0 if it is fixed or not known. */
  uint64_t threshold_bytes; /* Free pages that its rise keeps resident. */
} Occupancy;

/* With all zeros, an occupancy has only its ledger and other totals. */
typedef struct {
  Neighbours *neighbours; /* It asks for the detail. */
  GHashTable *without;    /* Stacks whose blocks are taken to be free, to see what that changes. */
} OccupancyOptions;

Occupancy *occupancy_take(const HeapShape *shape, const OccupancyOptions *options);

/* The ledger alone, which the index remembers. False if the process has no whole scan of that
 * number. */
bool occupancy_scan_ledger(Analysis *analysis, const Process *process, unsigned number,
                           Ledger *ledger);

void occupancy_free(Occupancy *occupancy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Occupancy, occupancy_free)

#endif
