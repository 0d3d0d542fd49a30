/* Reads forwards through memory, with jumps, at far fewer system calls than peek() would make. */
#ifndef HEAPLEDGER_SCAN_WINDOW_H
#define HEAPLEDGER_SCAN_WINDOW_H

#include "common/scan/state.h"

/* Start with the scan alone. It is void after anything else has read the process's memory. */
typedef struct {
  Scanner *scan;
  const Mapping *mapping;
  AddressRange known; /* The scan's `page_states` are of these pages. */
  AddressRange held;  /* `words` are of these. */
  const uint64_t *words;
} Window;

/* Makes the window hold `address`. False if its page has no contents, or cannot be read. */
bool window_move(Window *window, uint64_t address);

/* The state of a page of a mapping, which the window has just been asked to move to. */
static inline PageState window_state(const Window *window, uint64_t page) {
  return window->scan->page_states[(page - window->known.start) / SCAN_PAGE_BYTES];
}

static inline uint64_t window_word(const Window *window, uint64_t address) {
  return window->words[(address - window->held.start) / sizeof(uint64_t)];
}

#endif
