/* Which pages of a process's heap hold a live block, and which once did, from the events alone.
 * It takes three bytes for each page of the heap, and a few nanoseconds for each event. */
#ifndef HEAPLEDGER_PAGES_PAGE_TALLY_H
#define HEAPLEDGER_PAGES_PAGE_TALLY_H

#include "common/os/compiler.h"
#include "pages/footprint.h"
#include "pages/zone_table.h"

enum { ZONE_PAGES = ZONE_BYTES / SCAN_PAGE_BYTES }; /* At most. */

/* A page's entry is 0 until a block has been on it, and then one more than its live blocks. */
enum { PAGE_UNUSED, PAGE_VACATED };

typedef struct {
  uint64_t base;
  uint32_t arena;                 /* 0 is the main one. An arena's zones come oldest first. */
  Utid thread;                    /* The last that allocated in it. */
  uint32_t occupied, touched;     /* Pages with a live block; pages that are not PAGE_UNUSED. */
  uint32_t ceiling;               /* No page from here on is occupied. */
  uint32_t low_water, high_water; /* All that were ever touched lie between these. */
  uint16_t pages[ZONE_PAGES];
  /* The page has only ever lain inside a block, so nothing may have written to it. */
  uint8_t unproven[ZONE_PAGES];
} Zone;

typedef struct PageTally PageTally;
struct PageTally {
  PageTally *objects; /* The same for pymalloc's arenas, which lie among other mappings. Or NULL. */
  ZoneTable zones;
  GHashTable *direct; /* The addresses of the blocks that have a mapping of their own. */
  uint64_t page;      /* Its size. */
  uint32_t glibc, arenas;
  uint64_t joined_late; /* pymalloc's arenas then hold unseen objects, and have no known gaps. */
  uint64_t occupied, most_occupied;     /* Pages. */
  uint64_t unproven, occupied_unproven; /* Pages. */
  uint64_t requested, footprint;        /* Of the blocks in the zones. */

  uint64_t direct_bytes;
  uint64_t mmap_threshold; /* As glibc would have raised it. */
  uint64_t mapping_bytes;  /* The program's own private anonymous mappings. */
  uint64_t go_bytes;       /* Of those, Go's heap. */
  uint64_t c_library;      /* An address in it, and so in the area where mappings go. */
};

/* `parents` is that of the process that forked it, or NULL. */
PageTally *page_tally_new(const Process *process, const PageTally *parents);
void page_tally_free(PageTally *tally);

/* They take the blocks of every heap. */
void page_tally_add(PageTally *tally, const Block *block, Utid thread);
/* Returns whether it lay in one of the zones. */
bool page_tally_remove(PageTally *tally, const Block *block);

static inline uint32_t page_in_zone(uint64_t address, uint64_t page) {
  return address % ZONE_BYTES >> __builtin_ctzll(page);
}

/* A short cut for both on the malloc heap, with a `sign` of 1 or -1. Most blocks lie on one page
 * that others keep occupied, and so change only a few sums. False if it has done nothing. */
ALWAYS_INLINE bool page_tally_count_among_others(PageTally *tally, const Block *block, int sign,
                                                 Utid thread) {
  if (block->flags & BLOCK_OBJECT && !(tally = tally->objects)) return false;
  AddressRange range = block_footprint(block, tally->glibc, tally->page);
  if (G_UNLIKELY((range.start ^ (range.end - 1)) >= tally->page)) return false;
  Zone *zone = zone_table_find(&tally->zones, range.start);
  uint32_t page = page_in_zone(range.start, tally->page);
  if (G_UNLIKELY(!zone || zone->pages[page] <= PAGE_VACATED + (sign < 0) || zone->unproven[page]))
    return false;
  zone->pages[page] += sign;
  if (sign > 0) zone->thread = thread;
  tally->requested += sign * (uint64_t)block->size;
  tally->footprint += sign * range_bytes(range);
  return true;
}

void page_tally_archive(PageTally *tally, const Analysis *analysis, Archive *archive);

/* Forgets the free pages that malloc_trim() returns. */
void page_tally_trim(PageTally *tally);

/* Forgets the pages of an arena that pymalloc returns. */
void page_tally_drop_arena(PageTally *tally, const Block *arena);

/* Lowers the zone's ceiling to its highest occupied page, and returns it. */
uint32_t zone_settle_ceiling(Zone *zone);

static inline bool page_tally_is_direct(const PageTally *tally, const Block *block) {
  if (block_is_object(block)) return tally->joined_late;
  return block->size >= tally->page &&
         g_hash_table_contains(tally->direct, GSIZE_TO_POINTER(block->address));
}

static inline bool is_private_mapping(const Block *block) {
  return block->heap == HEAP_MMAP && !(block->flags & (BLOCK_FILE | BLOCK_SHARED));
}

static inline bool is_go_heap(const Block *block) {
  return is_private_mapping(block) && block->flags & BLOCK_GO_HEAP;
}

#endif
