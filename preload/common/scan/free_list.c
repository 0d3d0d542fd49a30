#include "common/scan/free_list.h"

#include "common/format/glibc.h"

enum { LINK_SHIFT = 12, CONVINCING_LINKS = 16 };

uint64_t chunk_bytes_at(Peek *memory, uint64_t block) {
  if (block % GLIBC_ALIGNMENT) return 0;
  return peek(memory, block - GLIBC_SIZE_FIELD_BYTES) & ~(uint64_t)GLIBC_CHUNK_FLAGS;
}

bool free_list_fits(const FreeList *list, uint64_t block) {
  uint64_t bytes = chunk_bytes_at(list->memory, block);
  return bytes >= list->least_bytes && bytes <= list->most_bytes;
}

static uint64_t block_of(const FreeList *list, uint64_t link) {
  return link && free_list_fits(list, link + list->link_offset) ? link + list->link_offset : 0;
}

static uint64_t unmixed_link(const FreeList *list, uint64_t block) {
  return peek(list->memory, block) ^ block >> LINK_SHIFT;
}

/* From glibc 2.32 each link is mixed with its own address. In a heap at low addresses, one link
 * read in the wrong way may well lead to a live block of the right size, so several decide. */
static bool has_mixed_links(const FreeList *list, uint64_t block) {
  for (int i = 0; block && i < CONVINCING_LINKS; i++) {
    uint64_t link = unmixed_link(list, block);
    if (!link) return true;
    block = block_of(list, link);
  }
  return block != 0;
}

uint64_t free_list_first(FreeList *list, uint64_t head) {
  uint64_t block = block_of(list, head);
  list->is_mixed = has_mixed_links(list, block);
  return block;
}

uint64_t free_list_next(const FreeList *list, uint64_t block) {
  return block_of(list, list->is_mixed ? unmixed_link(list, block) : peek(list->memory, block));
}
