/* A process's resident memory, split into rows that add up. See docs/fragmentation.md. */
#ifndef HEAPLEDGER_PAGES_LEDGER_H
#define HEAPLEDGER_PAGES_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  /* The malloc heap. */
  LEDGER_LIVE,
  LEDGER_OVERHEAD,  /* Headers and rounding. */
  LEDGER_PINNED,    /* Free space on pages that hold a live block. */
  LEDGER_PYMALLOC,  /* Free pages of Python's arenas, each of which goes back only when empty. */
  LEDGER_TRIMMABLE, /* Free pages that malloc_trim(0) would return. Only under glibc. */
  LEDGER_KEPT,      /* Free pages that it would not, or any that another allocator keeps. */
  LEDGER_UNSPLIT,   /* In place of the last five, when some live blocks are not known. */

  LEDGER_MAPPINGS, /* The program's own. */
  LEDGER_GO_HEAP,  /* What Go's runtime has mapped: objects, goroutines' stacks and its tables. */
  LEDGER_STACKS,
  LEDGER_GLOBALS,
  LEDGER_FILES, /* And shared memory. */
  LEDGER_RECORDER,
  LEDGER_UNEXPLAINED, /* The only remainder. Without a scan it has stacks, globals and recorder. */
  LEDGER_ROWS,
} LedgerRow;

enum { LEDGER_HEAP_ROWS = LEDGER_MAPPINGS };

typedef struct {
  uint64_t resident_bytes;    /* The kernel's RSS. */
  uint64_t rows[LEDGER_ROWS]; /* Their sum is `resident_bytes` and `overclaimed_bytes`. */
  uint64_t overclaimed_bytes; /* What a scan's rows count beyond RSS. It is a fault of ours. */
  bool measured;              /* By a scan. Otherwise the rows are estimates. */
  bool glibc;                 /* Its malloc serves the process. */
  bool blind;                 /* Some live blocks are not known: see LEDGER_UNSPLIT. */
  bool unknown_layout;        /* It is blind because the scan did not understand glibc's arenas. */
  bool no_blocks; /* None is known, nor what is heap: LEDGER_UNSPLIT has the mappings too. */

  /* Beside the rows. */
  uint64_t live_bytes;      /* Requested of malloc, resident or not, inherited blocks included. */
  uint64_t untouched_bytes; /* Of those, neither resident nor swapped out. */
  uint64_t swapped_bytes;   /* Of the whole process. */
} Ledger;

/* "trimmable": a JSON key, or part of a node's path. */
const char *ledger_row_key(LedgerRow row);

/* "Free pages that malloc_trim would return" */
const char *ledger_row_title(const Ledger *ledger, LedgerRow row);

/* False if the row does not apply, or cannot be known. It is then 0. */
bool ledger_has_row(const Ledger *ledger, LedgerRow row);

/* The gap: memory of the malloc heap that is free, yet resident. */
uint64_t ledger_gap(const Ledger *ledger);

/* Whether so many bytes are enough, in a process of this size, to be worth a remedy. */
bool ledger_matters(const Ledger *ledger, uint64_t bytes);

/* Whether the gap is known, and does not matter. */
bool ledger_is_healthy(const Ledger *ledger);

/* Sets the last row. If the others claim more than is resident, estimates are scaled down, but
 * measurements stay as they are and set `overclaimed_bytes`. */
void ledger_balance(Ledger *ledger);

#endif
