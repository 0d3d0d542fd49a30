#include "common/scan/window.h"

#include "common/scan/memory.h"
#include "common/scan/peek.h"

enum { KNOWN_BYTES = 512 * SCAN_PAGE_BYTES };

static bool learn_states(Window *window, uint64_t page) {
  const Mapping *mapping = mapping_at(window->scan, page);
  if (!mapping || mapping->opaque || mapping->flags & MAPPING_DEVICE) return false;
  window->mapping = mapping;
  window->known = (AddressRange){page, smaller(page + KNOWN_BYTES, mapping->end)};
  memory_page_states(window->scan, mapping, page, (window->known.end - page) / SCAN_PAGE_BYTES);
  return true;
}

bool window_move(Window *window, uint64_t address) {
  if (address_in(window->held, address)) return true;
  uint64_t page = address - address % SCAN_PAGE_BYTES;
  window->held = (AddressRange){0};
  if (!address_in(window->known, page) && !learn_states(window, page)) return false;
  const uint64_t *has_contents =
      window->scan->page_entries + (page - window->known.start) / SCAN_PAGE_BYTES;
  size_t most = smaller(window->known.end - page, PIECE_BYTES);
  size_t bytes = 0;
  while (bytes < most && *has_contents++) bytes += SCAN_PAGE_BYTES;
  if (bytes) window->words = memory_read(window->scan, window->mapping, page, &bytes);
  window->held = (AddressRange){page, page + bytes};
  return bytes != 0;
}
