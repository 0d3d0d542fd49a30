/* Why a process's resident memory exceeds its live memory, who is to blame, and what would help.
 * See docs/fragmentation.md. */
#ifndef HEAPLEDGER_RESIDENT_FRAGMENTATION_H
#define HEAPLEDGER_RESIDENT_FRAGMENTATION_H

#include "resident/gap_evidence.h"
#include "resident/occupancy.h"

typedef enum {
  ADVICE_TRIM,
  ADVICE_ARENA_MAX,
  ADVICE_MMAP_THRESHOLD,
  ADVICE_NO_HUGE_PAGES,
  ADVICE_POOL,
  ADVICE_UNMIX, /* The same for Python objects, which can have no pool. */
  ADVICE_KINDS,
} AdviceKind;

typedef struct {
  AdviceKind kind;
  uint64_t bytes;   /* By about how much RSS would fall. Remedies overlap: do not add them up. */
  const Site *site; /* For the last two: one of `pinning`. */
  bool needs_trim;  /* The pages that the pool frees go back only with malloc_trim. */
} Advice;

typedef struct {
  Analysis *analysis;
  const Choice *subject;   /* The process, its gap over time, and the moment. */
  const GapEvidence *gaps; /* Of all selected processes. */

  uint64_t time;        /* Of that moment, on CLOCK_BOOTTIME. */
  Occupancy *occupancy; /* The ledger, the page map, arenas, size classes and gaps. */

  SiteList pinning;  /* A site's weight is its pinned bytes. */
  SiteList resident; /* A site's weight is its resident bytes, and its kind is its HeapId. */
  Advice advice[ADVICE_KINDS]; /* The most effective first. */
  size_t advice_count;
} Fragmentation;

/* Lists keep `limit` sites, or all for 0. `subject` and `gaps` must outlive the report. */
Fragmentation *fragmentation_new(Analysis *analysis, const Choice *subject, const GapEvidence *gaps,
                                 size_t limit);
void fragmentation_free(Fragmentation *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fragmentation, fragmentation_free)

/* A site's rows added up. Its neighbour is that of its heaviest part. */
OccupancySite fragmentation_site_facts(const Fragmentation *report, const Site *site);

/* Whether the freed blocks around a site's live ones came from that same site. */
bool fragmentation_site_is_own_neighbour(const Fragmentation *report, const Site *site);

/* ---- Views (fragmentation_words.c, fragmentation_text.c, fragmentation_json.c) -------------- */

/* Whole sentences, which hold users' text. The caller frees them. */
char *fragmentation_finding(const Fragmentation *report, View *view);
char *fragmentation_advice_text(const Advice *advice, View *view);

void fragmentation_print(const Fragmentation *report, View *view);

/* Writes a member "KEY_bytes" for each of the first `count` rows that the ledger has. */
void fragmentation_write_rows(const Ledger *ledger, const uint64_t *rows, size_t count,
                              JsonOut *out);

/* Writes the members of the report's object. */
void fragmentation_write_json(const Fragmentation *report, View *view);

#endif
