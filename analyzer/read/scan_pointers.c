#include "read/scan_pointers.h"

#include "common/format/scan.h"
#include "read/records.h"

#include <string.h>

enum {
  MAX_GROUP_CODE_BYTES = (GROUP_WORDS + 1) * sizeof(uint64_t) + PACKED_SLACK,
  MOST_ANCESTORS = 8, /* How many forks back a scan is looked for. */
};

struct ScanPointers {
  const Image *image;
  RecordReader *records;
  unsigned generation; /* 0 for the scan that was asked for, and 1 more for each fork back. */
  bool ended, failed;

  uint64_t address; /* Everything below it has been put in a batch. */
  Cursor groups;    /* What is left of a SCAN_RECORD_POINTERS. */
  uint64_t last[POINTER_LANES];
  uint64_t inherited_end; /* Of the latest SCAN_RECORD_INHERITED. */
  ScanPointers *ancestor; /* Opened at the first such record. May stay NULL. */

  bool inherited; /* Of the whole batch. */
  size_t count, taken;
  Pointer batch[MOST_SCAN_POINTERS];
};

static ScanPointers *source_new(const Image *image, const ScanInfo *info, unsigned generation) {
  ScanPointers *source = g_new0(ScanPointers, 1);
  source->image = image;
  source->records = record_reader_new(image, info->stream);
  source->generation = generation;
  return source;
}

ScanPointers *scan_pointers_new(const Image *image, const ScanInfo *info) {
  return source_new(image, info, 0);
}

void scan_pointers_free(ScanPointers *source) {
  for (ScanPointers *next; source; source = next) {
    next = source->ancestor;
    record_reader_free(source->records);
    g_free(source);
  }
}

/* ---- Its own pointers ----------------------------------------------------------------------- */

/* `start` has MAX_GROUP_CODE_BYTES. Returns how many of them the group takes. */
static size_t decode_group(ScanPointers *source, const uint8_t *start) {
  const uint8_t *in = start;
  for (uint64_t mask = get_bytes(&in, sizeof mask); mask; mask &= mask - 1) {
    uint64_t address = source->address + (uint64_t)__builtin_ctzll(mask) * sizeof(uint64_t);
    source->batch[source->count++] = (Pointer){address, get_pointer(source->last, &in)};
  }
  source->address += GROUP_BYTES;
  return (size_t)(in - start);
}

static size_t decode_last_group(ScanPointers *source) {
  uint8_t padded[MAX_GROUP_CODE_BYTES] = {0};
  memcpy(padded, source->groups.at, cursor_left(&source->groups));
  return decode_group(source, padded);
}

static void decode_groups(ScanPointers *source) {
  Cursor *groups = &source->groups;
  source->inherited = false;
  while (cursor_left(groups) && !groups->failed &&
         source->count <= MOST_SCAN_POINTERS - GROUP_WORDS) {
    bool roomy = cursor_left(groups) >= MAX_GROUP_CODE_BYTES;
    cursor_take(groups, roomy ? decode_group(source, groups->at) : decode_last_group(source));
  }
  source->failed |= groups->failed;
}

/* ---- Those of an ancestor ------------------------------------------------------------------- */

/* The first after the fork has all that the parent built for its children. */
const ScanInfo *scan_lent_to_child(const Image *parent, Cut fork) {
  const ScanInfo *scan = NULL;
  for (guint i = 0; i < parent->scans->len && (!scan || cut_compare(scan->cut, fork) < 0); i++)
    scan = &g_array_index(parent->scans, ScanInfo, i);
  return scan;
}

static ScanPointers *open_ancestor(const Image *child, unsigned generation) {
  for (; child->parent && ++generation <= MOST_ANCESTORS; child = child->parent) {
    const ScanInfo *scan = scan_lent_to_child(child->parent, child->header.fork_cut);
    if (scan) return source_new(child->parent, scan, generation);
  }
  return NULL;
}

static bool refill(ScanPointers *source);

/* NOLINTNEXTLINE(misc-no-recursion): MOST_ANCESTORS bounds it. */
static void borrow(ScanPointers *source) {
  ScanPointers *from = source->ancestor;
  source->inherited = true;
  while (from && (from->taken < from->count || refill(from))) {
    Pointer next = from->batch[from->taken];
    if (next.source >= source->inherited_end) break;
    if (source->count == MOST_SCAN_POINTERS) return;
    if (next.source >= source->address) source->batch[source->count++] = next;
    from->taken++;
  }
  source->address = source->inherited_end;
}

/* ---- The whole ------------------------------------------------------------------------------ */

static bool read_record(ScanPointers *source) {
  Record record;
  if (!record_reader_next(source->records, &record)) return false;
  source->ended = record.type == SCAN_RECORD_END;
  if (record.type != SCAN_RECORD_POINTERS && record.type != SCAN_RECORD_INHERITED) return true;
  uint64_t address = field_number(&record.payload);
  if (address < source->address || address > INT64_MAX) return false;
  source->address = address;
  if (record.type == SCAN_RECORD_POINTERS) {
    source->groups = field_bytes(&record.payload);
    memset(source->last, 0, sizeof source->last);
  } else {
    uint64_t bytes = field_number(&record.payload);
    if (!source->ancestor) source->ancestor = open_ancestor(source->image, source->generation);
    source->inherited_end = address + MIN(bytes, INT64_MAX);
  }
  return !record.payload.failed;
}

/* False at the end. NOLINTNEXTLINE(misc-no-recursion): MOST_ANCESTORS bounds it. */
static bool refill(ScanPointers *source) {
  source->count = source->taken = 0;
  while (!source->count && !source->ended && !source->failed) {
    if (cursor_left(&source->groups))
      decode_groups(source);
    else if (source->address < source->inherited_end)
      borrow(source);
    else
      source->failed = !read_record(source);
  }
  return source->count != 0;
}

bool scan_pointers_next(ScanPointers *source, PointerRun *run) {
  bool has_more = refill(source);
  *run = (PointerRun){source->batch, source->count, source->inherited};
  return has_more;
}

bool scan_pointers_failed(const ScanPointers *source) { return source->failed; }
