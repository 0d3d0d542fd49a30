#include "common/scan/peek.h"

#include "common/scan/memory.h"

const Mapping *mapping_at(const Scanner *scan, uint64_t address) {
  uint32_t low = 0;
  for (uint32_t high = scan->mapping_count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (scan->mappings[middle].end > address)
      high = middle;
    else
      low = middle + 1;
  }
  const Mapping *mapping = &scan->mappings[low];
  return low < scan->mapping_count && mapping->start <= address ? mapping : NULL;
}

static const uint64_t *load(Scanner *scan, uint64_t page) {
  const Mapping *mapping = mapping_at(scan, page);
  if (!mapping || !mapping->written || mapping->flags & (MAPPING_SHARED | MAPPING_DEVICE))
    return NULL;
  return memory_read_page(scan, mapping, page);
}

uint64_t peek(Peek *memory, uint64_t address) {
  uint64_t offset = address % SCAN_PAGE_BYTES;
  if (offset % sizeof(uint64_t)) return 0;
  if (address - offset != memory->page) {
    memory->page = address - offset;
    memory->words = load(memory->scan, memory->page);
  }
  return memory->words ? memory->words[offset / sizeof(uint64_t)] : 0;
}
