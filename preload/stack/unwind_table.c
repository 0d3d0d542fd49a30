#include "stack/unwind_table.h"

#include <dlfcn.h>

/* The only layout that linkers write. */
enum { VERSION = 1, FORMAT_MASK = 0x0f, UDATA4 = 0x03, SDATA4 = 0x0b, RELATIVE_TO_INDEX = 0x30 };

typedef struct {
  uint8_t version, frames_encoding, count_encoding, entry_encoding;
  int32_t frames;
  uint32_t count;
  struct {
    int32_t start, information;
  } entries[];
} Index;

static bool is_searchable(const Index *index) {
  if (!index || index->version != VERSION) return false;
  int frames_format = index->frames_encoding & FORMAT_MASK;
  return (frames_format == UDATA4 || frames_format == SDATA4) && index->count_encoding == UDATA4 &&
         index->entry_encoding == (RELATIVE_TO_INDEX | SDATA4) && index->count > 0;
}

bool unwind_table_find(uintptr_t ip, UnwindTable *table) {
  struct dl_find_object object;
  if (_dl_find_object((void *)ip, &object) != 0 || !is_searchable(object.dlfo_eh_frame))
    return false;
  const Index *index = object.dlfo_eh_frame;
  intptr_t offset = (intptr_t)(ip - (uintptr_t)index);
  uint32_t first = 0;
  for (uint32_t count = index->count; count > 1; count -= count / 2)
    if (index->entries[first + count / 2].start <= offset) first += count / 2;
  *table = (UnwindTable){(uintptr_t)index, (uintptr_t)&index->entries[first]};
  return true;
}
