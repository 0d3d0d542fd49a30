/* The singly linked lists of tcaches and fastbins, whose chunks pass for used by their headers. */
#ifndef HEAPLEDGER_SCAN_FREE_LIST_H
#define HEAPLEDGER_SCAN_FREE_LIST_H

#include "common/scan/peek.h"

typedef struct {
  Peek *memory;
  uint64_t least_bytes, most_bytes; /* Of its chunks. */
  uint64_t link_offset;             /* From where a link points to the next block. */
  bool is_mixed;                    /* Set by free_list_first(). */
} FreeList;

/* What the header before `block` says. */
uint64_t chunk_bytes_at(Peek *memory, uint64_t block);

bool free_list_fits(const FreeList *list, uint64_t block);

/* Both return a block, or 0 at the end or where a link leads to no chunk of the list's size. A
 * corrupt list may be a ring. */
uint64_t free_list_first(FreeList *list, uint64_t head);
uint64_t free_list_next(const FreeList *list, uint64_t block);

#endif
