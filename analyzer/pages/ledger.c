#include "pages/ledger.h"

#include <glib.h>

/* Less than this is noise: every heap has some slack, and estimates are no more exact. */
enum { LEAST_BYTES_THAT_MATTER = 2 << 20, SHARE_THAT_MATTERS = 10 };

static const struct {
  const char *key, *title;
} row_names[LEDGER_ROWS] = {
    [LEDGER_LIVE] = {"live", "Live blocks"},
    [LEDGER_OVERHEAD] = {"overhead", "Allocator headers and rounding"},
    [LEDGER_PINNED] = {"pinned", "Free space on pages that live blocks pin"},
    [LEDGER_PYMALLOC] = {"pymalloc", "Free pages in Python's arenas"},
    [LEDGER_TRIMMABLE] = {"trimmable", "Free pages that malloc_trim would return"},
    [LEDGER_KEPT] = {"kept", "Free pages that it would not (arena tops, tcache)"},
    [LEDGER_UNSPLIT] = {"unsplit", "The rest of the heap, free or not"},
    [LEDGER_MAPPINGS] = {"mappings", "The program's own mappings"},
    [LEDGER_GO_HEAP] = {"go_heap", "Go's own heap"},
    [LEDGER_STACKS] = {"stacks", "Thread stacks"},
    [LEDGER_GLOBALS] = {"globals", "Globals"},
    [LEDGER_FILES] = {"files", "Files and shared memory"},
    [LEDGER_RECORDER] = {"recorder", "The recorder"},
    [LEDGER_UNEXPLAINED] = {"unexplained", "Unexplained"},
};

const char *ledger_row_key(LedgerRow row) { return row_names[row].key; }

const char *ledger_row_title(const Ledger *ledger, LedgerRow row) {
  if (row == LEDGER_KEPT && !ledger->glibc) return "Free pages and bookkeeping of the allocator";
  if (row == LEDGER_UNSPLIT && ledger->no_blocks)
    return "The heap, live or free, and its own mappings";
  if (row == LEDGER_UNEXPLAINED && !ledger->measured)
    return "Unexplained, with stacks, globals and the recorder";
  return row_names[row].title;
}

bool ledger_has_row(const Ledger *ledger, LedgerRow row) {
  switch (row) {
  case LEDGER_LIVE:
  case LEDGER_MAPPINGS: return !ledger->no_blocks;
  case LEDGER_OVERHEAD:
  case LEDGER_PINNED:
  case LEDGER_KEPT: return !ledger->blind;
  case LEDGER_TRIMMABLE: return !ledger->blind && ledger->glibc;
  case LEDGER_UNSPLIT: return ledger->blind && ledger->measured;
  case LEDGER_PYMALLOC:
  case LEDGER_GO_HEAP: return ledger->rows[row] > 0;
  case LEDGER_STACKS:
  case LEDGER_GLOBALS:
  case LEDGER_RECORDER: return ledger->measured;
  default: return true;
  }
}

uint64_t ledger_gap(const Ledger *ledger) {
  return ledger->rows[LEDGER_PINNED] + ledger->rows[LEDGER_PYMALLOC] +
         ledger->rows[LEDGER_TRIMMABLE] + ledger->rows[LEDGER_KEPT];
}

bool ledger_matters(const Ledger *ledger, uint64_t bytes) {
  return bytes >= MAX(LEAST_BYTES_THAT_MATTER, ledger->resident_bytes / SHARE_THAT_MATTERS);
}

bool ledger_is_healthy(const Ledger *ledger) {
  return !ledger->blind && !ledger->overclaimed_bytes && ledger->resident_bytes &&
         !ledger_matters(ledger, ledger_gap(ledger));
}

void ledger_balance(Ledger *ledger) {
  double claimed = 0;
  for (LedgerRow row = 0; row < LEDGER_UNEXPLAINED; row++) claimed += (double)ledger->rows[row];
  uint64_t left = ledger->resident_bytes;
  if (ledger->measured && claimed > (double)left) {
    ledger->overclaimed_bytes = (uint64_t)MIN(claimed - (double)left, (double)INT64_MAX);
    ledger->rows[LEDGER_UNEXPLAINED] = 0;
    return;
  }
  double scale = (double)left / claimed;
  for (LedgerRow row = 0; row < LEDGER_UNEXPLAINED; row++) {
    uint64_t *bytes = &ledger->rows[row];
    if (scale < 1) *bytes = (uint64_t)((double)*bytes * scale);
    *bytes = MIN(*bytes, left);
    left -= *bytes;
  }
  ledger->rows[LEDGER_UNEXPLAINED] = left;
}
