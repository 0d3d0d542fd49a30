#include "common/scan/stripes.h"

#include "common/scan/peek.h"

#include <linux/mempolicy.h>

enum {
  GRANULE_BYTES = 2 << 20, /* gVisor makes this much resident at once. */
  STRIPES = 128,
  RSS_UNIT = 1024,
};

/* One for each round, so that a stripe never joins its neighbour. They reach 2^49 bytes. */
static const int policies[] = {MPOL_LOCAL, MPOL_PREFERRED, MPOL_BIND, MPOL_INTERLEAVE};

static void set_policy(AddressRange range, int policy) {
  const unsigned long first_node = 1;
  bool has_nodes = policy != MPOL_DEFAULT && policy != MPOL_LOCAL;
  sys(mbind, range.start, range.end - range.start, policy, has_nodes ? &first_node : NULL,
      has_nodes ? 8 * sizeof first_node : 0, 0);
}

/* A policy of the program's own could not be put back. */
static bool may_cut(const Mapping *mapping) {
  int policy = -1;
  return mapping->striped ||
         (mbind_is_survivable() &&
          sys(get_mempolicy, &policy, NULL, 0, mapping->start, MPOL_F_ADDR) == 0 &&
          policy == MPOL_DEFAULT);
}

static void cut(AddressRange range, int policy) {
  uint64_t step = ((range.end - range.start) / STRIPES | (GRANULE_BYTES - 1)) + 1;
  for (uint64_t at = (range.start | (GRANULE_BYTES - 1)) + 1; at < range.end; at += 2 * step)
    set_policy((AddressRange){at, smaller(at + step, range.end)}, policy);
}

static void add_touched(Scanner *scan, Mapping *mapping, AddressRange range) {
  if (scan->touched_count == MAX_MAPPINGS)
    mapping->opaque = true;
  else
    scan->touched[scan->touched_count++] = range;
}

/* Returns whether it was cut. */
static bool sort_out(Scanner *scan, AddressRange range, uint64_t resident, size_t round) {
  Mapping *mapping = (Mapping *)mapping_at(scan, range.start);
  if (!mapping || !mapping->written || !resident) return false;
  uint64_t bytes = range.end - range.start;
  if (resident >= bytes || bytes <= GRANULE_BYTES) {
    add_touched(scan, mapping, range);
  } else if (round < COUNT_OF(policies) && may_cut(mapping)) {
    cut(range, policies[round]);
    return mapping->striped = true;
  } else {
    mapping->opaque = true;
  }
  return false;
}

/* Returns whether another round is needed. */
static bool run_round(Scanner *scan, size_t round) {
  Lines smaps;
  scan->touched_count = 0;
  if (lines_open(&smaps, scan->text, scan->memory_directory, "smaps")) {
    for (uint32_t i = 0; i < scan->mapping_count; i++) scan->mappings[i].opaque = true;
    return false;
  }
  bool again = false;
  AddressRange range = {0};
  for (const char *line; (line = lines_next(&smaps));) {
    const char *rss = after_prefix(line, "Rss:");
    if (rss) again |= sort_out(scan, range, parse_number(&rss, 10) * RSS_UNIT, round);
    uint64_t start = parse_number(&line, 16);
    if (*line++ == '-') range = (AddressRange){start, parse_number(&line, 16)};
  }
  lines_close(&smaps);
  return again;
}

void stripes_prepare(Scanner *scan) {
  for (size_t round = 0; run_round(scan, round);) round++;
  for (const Mapping *mapping = scan->mappings; mapping < scan->mappings + scan->mapping_count;
       mapping++)
    if (mapping->striped) set_policy((AddressRange){mapping->start, mapping->end}, MPOL_DEFAULT);
}

uint64_t stripes_skip_untouched(const Scanner *scan, AddressRange rest) {
  if (!scan->uses_stripes) return rest.start;
  size_t place = first_above(scan->touched, scan->touched_count, sizeof(AddressRange), rest.start);
  if (place == scan->touched_count) return rest.end;
  return smaller(larger(rest.start, scan->touched[place].start), rest.end);
}

bool stripes_touched(const Scanner *scan, uint64_t address) {
  return stripes_skip_untouched(scan, (AddressRange){address, UINT64_MAX}) == address;
}
