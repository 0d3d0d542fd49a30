#include "stack/readable.h"

#include "common/os/sys.h"
#include "file/kernel_copy.h"

/* A larger frame always takes the careful step. */
enum { MAX_FRAME_BYTES = KNOWN_PAGES / 2 * SMALLEST_PAGE_BYTES };

bool readable_word(const ReadablePages *readable, uintptr_t address) {
  uintptr_t page = address >> SMALLEST_PAGE_SHIFT;
  return address % sizeof address == 0 &&
         (readable->pages[page % KNOWN_PAGES] == ~page || sys_is_readable(address));
}

void readable_note(ReadablePages *readable, uintptr_t address) {
  uintptr_t page = address >> SMALLEST_PAGE_SHIFT;
  readable->pages[page % KNOWN_PAGES] = ~page;
}

void readable_note_frame(ReadablePages *readable, uintptr_t low, uintptr_t high) {
  low &= -(uintptr_t)SMALLEST_PAGE_BYTES;
  high = (high + SMALLEST_PAGE_BYTES - 1) & -(uintptr_t)SMALLEST_PAGE_BYTES;
  if (high - low > MAX_FRAME_BYTES) return;
  for (uintptr_t page = low; page < high; page += SMALLEST_PAGE_BYTES) {
    if (!readable_word(readable, page)) return;
    readable_note(readable, page);
  }
  bool overlaps = low < readable->high && readable->low < high;
  if (!overlaps || low < readable->low) readable->low = low;
  if (!overlaps || high > readable->high) readable->high = high;
}

void readable_copy(uint8_t *copy, uintptr_t start, uintptr_t bytes) {
  for (uintptr_t done = 0, part; done < bytes; done += part) {
    part = SMALLEST_PAGE_BYTES - (start + done) % SMALLEST_PAGE_BYTES;
    if (part > bytes - done) part = bytes - done;
    kernel_copy(copy + done, start + done, part);
  }
}
