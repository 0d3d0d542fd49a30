/* The heap's address space as strips of equal cells, for drawing. Blocks that have a mapping of
 * their own cannot fragment, and are left out. */
#ifndef HEAPLEDGER_RESIDENT_PAGE_MAP_H
#define HEAPLEDGER_RESIDENT_PAGE_MAP_H

#include <glib.h>
#include <stdint.h>

typedef enum {
  FILL_USED,   /* Live blocks with their headers. */
  FILL_PINNED, /* Free, on a page with a live block. */
  FILL_FREE,   /* Free pages. */
  FILL_KINDS,
} Fill;

/* Resident bytes. What they leave of the cell is not resident. */
typedef struct {
  uint64_t bytes[FILL_KINDS];
} PageCell;

typedef struct {
  uint64_t start, end;
  uint32_t arena; /* 0 is glibc's main arena, or the whole heap of another allocator. */
  uint32_t first_cell, cell_count;
} PageStrip;

/* There are about this many cells at most, and one more for each strip. */
enum { PAGE_MAP_CELLS = 4096 };

typedef struct {
  uint64_t cell_bytes;     /* A power of two, and at least a page. */
  GArray *strips;          /* PageStrip, in order of address. */
  GArray *cells;           /* PageCell */
  const PageStrip *recent; /* Private. */
} PageMap;

/* A blank map of the resident part of the segments: see resident/heap_shape.h. */
PageMap page_map_over(const GArray *segments, const GArray *resident, uint64_t page);
void page_map_clear(PageMap *map);

/* The addresses must all be resident, and in one segment. */
void page_map_paint(PageMap *map, uint64_t start, uint64_t end, Fill fill);

#endif
