#include "accounting/residence.h"

#include "index/seek.h"
#include "read/scan_layout.h"
#include "resident/occupancy.h"

/* The kernel counts by mapping, and may have joined several blocks into one. */
static uint64_t file_bytes_in(const GArray *mappings, AddressRange block) {
  uint64_t bytes = 0;
  for (guint i = ranges_first_above(mappings, block.start); i < mappings->len; i++) {
    const ScanMapping *mapping = &g_array_index(mappings, ScanMapping, i);
    AddressRange range = mapping->range;
    if (range.start >= block.end) break;
    if (mapping->resident_bytes <= mapping->anonymous_bytes || range.end <= range.start) continue;
    __uint128_t overlap = range_bytes(range_overlap(range, block));
    bytes += overlap * (mapping->resident_bytes - mapping->anonymous_bytes) / range_bytes(range);
  }
  return bytes;
}

bool residence_measure(Analysis *analysis, const Process *process, unsigned scan,
                       Residence *residence) {
  Point point;
  if (!index_scan_point(analysis, process, scan, &point) ||
      !occupancy_scan_ledger(analysis, process, scan, &residence->ledger))
    return false;
  const ScanInfo *info = process_scan(process, scan).info;
  g_autoptr(ScanLayout) layout = NULL;
  uint64_t bytes = 0;
  LiveIterator blocks = live_blocks(index_visit(analysis, process, point)->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    if (!(block->flags & (BLOCK_FILE | BLOCK_SHARED))) continue;
    if (!layout && !(layout = scan_layout_read(process->image, info))) return false;
    AddressRange range = {block->address, block->address + block->size};
    bytes += file_bytes_in(layout->mappings, range);
  }
  residence->program_file_bytes = MIN(bytes, residence->ledger.rows[LEDGER_FILES]);
  return true;
}
