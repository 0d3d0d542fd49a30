/* A ledger with no scan. The events say which pages could be resident and an RSS sample says how
 * many are, so each kind of page is granted its claim in turn, the surest first. */
#ifndef HEAPLEDGER_PAGES_ESTIMATE_H
#define HEAPLEDGER_PAGES_ESTIMATE_H

#include "pages/ledger.h"
#include "pages/page_tally.h"

typedef enum {
  CLAIM_OCCUPIED,
  CLAIM_TRIMMABLE, /* Free pages that glibc has had no chance to return. */
  CLAIM_KEPT,
  CLAIM_DIRECT, /* These two may never have been touched. */
  CLAIM_MAPPINGS,
  CLAIM_DOUBTFUL_TRIMMABLE, /* Free pages that the allocator has probably returned. */
  CLAIM_DOUBTFUL_KEPT,
  CLAIM_COUNT,
} Claim;

typedef struct {
  uint64_t bytes[CLAIM_COUNT];
  uint64_t occupied_unproven, free_unproven; /* Of those bytes: see Zone. */
  uint64_t requested, footprint;             /* Of the blocks on the occupied pages. */
  bool glibc, blind;
} Claims;

/* The claims of a zone's free pages, below its ceiling and above it. */
typedef struct {
  Claim below, above;
} ZoneClaims;

/* One for each zone, whose ceilings it settles. Free it with g_free. */
ZoneClaims *claims_by_zone(PageTally *tally);

Claims claims_now(PageTally *tally, const ProcessState *state);

/* The RSS figures of a moment. */
typedef struct {
  uint64_t resident_bytes, file_bytes;
  uint64_t outside_bytes; /* Anonymous memory that was seen to belong to no claim. */
} Budget;

/* Raises or renews `outside_bytes`, from claims that were made just as RSS was sampled. */
void budget_learn(Budget *budget, const Claims *claims);

/* Cuts each claim down to what is resident. */
Claims claims_grant(const Claims *claims, Budget budget);

Ledger estimate_ledger(const Claims *claims, Budget budget);

#endif
