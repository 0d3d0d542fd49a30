/* A ledger with no scan. The events say which pages could be resident and an RSS sample says how
 * many are, so each kind of page gets its share in turn, the surest first. */
#ifndef HEAPLEDGER_PAGES_ESTIMATE_H
#define HEAPLEDGER_PAGES_ESTIMATE_H

#include "pages/ledger.h"
#include "pages/page_tally.h"

typedef enum {
  PAGES_OCCUPIED,
  PAGES_TRIMMABLE, /* Free pages that glibc has had no chance to return. */
  PAGES_KEPT,
  PAGES_PYMALLOC, /* Free pages of its arenas. */
  PAGES_DIRECT,   /* These two may never have been touched. */
  PAGES_MAPPINGS,
  PAGES_DOUBTFUL_TRIMMABLE, /* Free pages that the allocator has probably returned. */
  PAGES_DOUBTFUL_KEPT,
  PAGE_KINDS,
} PageKind;

/* The pages that could be resident, by kind. */
typedef struct {
  uint64_t bytes[PAGE_KINDS];
  uint64_t go_bytes;                         /* Of PAGES_MAPPINGS. */
  uint64_t occupied_unproven, free_unproven; /* Of those bytes: see Zone. */
  uint64_t requested, footprint;             /* Of the blocks on the occupied pages. */
  bool glibc, blind;
} CandidatePages;

/* The kinds of a zone's free pages, below its ceiling and above it. */
typedef struct {
  PageKind below, above;
} FreeKinds;

/* One for each zone, whose ceilings it settles. Free it with g_free. */
FreeKinds *free_kinds_by_zone(PageTally *tally);

CandidatePages candidates_now(PageTally *tally, const ProcessState *state);

/* The RSS figures of a moment. */
typedef struct {
  uint64_t resident_bytes, file_bytes;
  uint64_t outside_bytes; /* Anonymous memory that was seen to be of no such kind. */
} Budget;

/* Raises or renews `outside_bytes`, from candidates that were counted just as RSS was sampled. */
void budget_learn(Budget *budget, const CandidatePages *candidates);

/* Cuts each kind down to what is resident. */
CandidatePages candidates_grant(const CandidatePages *candidates, Budget budget);

Ledger estimate_ledger(const CandidatePages *candidates, Budget budget);

#endif
