/* What is lost and what is only still allocated, by verdict and site. It finds no dominators. */
#ifndef HEAPLEDGER_LEAKS_LEAKS_H
#define HEAPLEDGER_LEAKS_LEAKS_H

#include "leaks/custody.h"
#include "leaks/holders.h"
#include "leaks/retention.h"
#include "leaks/suppressions.h"
#include "leaks/type_shares.h"
#include "status/status.h"

typedef struct {
  const Moment *at;                /* Or NULL: see scan_is_wanted().  */
  const char *const *suppressions; /* Paths, ended by NULL; or NULL. The program's own apply too. */
  size_t limit;                    /* Of the sites of each verdict, or 0 for all. */
  bool only_leaks; /* Lists no site but the lost and indirect ones. The totals are all there. */
  bool is_brief;   /* Of the sites that are no leak, only HARMLESS_SITES_SHOWN of each kind need
                      types. */
} LeakOptions;

enum { HARMLESS_SITES_SHOWN = 5 };

/* Blocks of one stack that are alike in all of this. A site's parts have the index of one as their
 * `row`. There may be millions, so what a site has in sum is worked out only when it is shown. */
typedef struct {
  const Process *process;
  const Root *root;         /* Their holder, or NULL. */
  const char *type, *cycle; /* Interned, or NULL. A cycle is as typing_note() has it. */
  Amount amount;
  StackId stack;
  BinId group;
  HeapId heap;
  StackId head;       /* Of the lost blocks that hold these indirect ones. */
  uint32_t next_held; /* From a lost row through the indirect ones under it: from 1, or 0. */
  uint8_t verdict;    /* Verdict */
  bool runtime;       /* The C or C++ runtime allocated them, and holds them itself. */
  bool unseen;  /* Possible because roots went unseen, and not because of interior pointers. */
  bool skipped; /* Their types were not looked for. */
} LeakRow;

typedef struct {
  Analysis *analysis;
  Amount totals[VERDICT_COUNT];
  Amount runtime;    /* Part of the reachable and possible totals. */
  Amount unseen;     /* Part of the possible total. */
  Amount suppressed; /* In no total. */
  Evidence evidence; /* Its trouble is what is leaked. */

  unsigned processes;
  unsigned judged;      /* Processes with a usable scan, or that exited with no block. */
  unsigned scanned;     /* Those of them with a scan. */
  unsigned unscanned;   /* Processes with blocks but no usable scan. */
  unsigned at_snapshot; /* Processes that were judged by another scan than that at exit. */
  const Process *worst; /* The one that lost most, or else the first. */
  unsigned leaking;     /* How many lost anything. */

  SiteList sites[VERDICT_COUNT]; /* Lost sites are ranked with all that they hold. */
  Vector rows;                   /* LeakRow */
  uint32_t row_count;
  Custody custody; /* Of the blocks from before. With `only_leaks`, its roots have no names. */
  Suppressions *suppressions;

  LeakOptions options;

  /* Private. */
  uint64_t worst_bytes;
  GPtrArray *roots; /* The arrays into which the rows point. */

  /* While it is being made. */
  TypeEffort effort;
  Vector latest; /* uint32_t by StackId: a row that has that stack, from 1; or 0. */
} Leaks;

/* Fails on a bad file of suppressions, or if no process reaches the moment. Ask it before other
 * questions: it spares a replay by using the scans while the index is being made. To show a status,
 * use examine_leaks(). */
Leaks *leaks_find(Analysis *analysis, const LeakOptions *options, GError **error);
void leaks_free(Leaks *leaks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leaks, leaks_free)

/* Whether its totals are measurements. A process that ends with no block needs no scan, but says
 * nothing of one that has blocks. */
static inline bool leaks_have_verdicts(const Leaks *leaks) {
  if (process_has_unknown_blocks(leaks->worst)) return false;
  return leaks->judged && (!leaks->unscanned || leaks->scanned);
}

/* Lost and indirect together. */
Amount leaks_leaked(const Leaks *leaks);

#define FOR_EACH_LEAKED_ROW(row, leaks)                                                            \
  for (const LeakRow *row = leaks_next_leaked(leaks, NULL); row;                                   \
       row = leaks_next_leaked(leaks, row))
const LeakRow *leaks_next_leaked(const Leaks *leaks, const LeakRow *row);

/* The row as a part of a site that is ranked by its bytes. */
SitePart leak_row_part(const LeakRow *row);

/* One of a site's rows, for what they all share. */
const LeakRow *leaks_site_facts(const Leaks *leaks, const Site *site);

/* Ranked. The caller clears them. */
Holders leaks_site_holders(const Leaks *leaks, const Site *site);

/* The caller clears them. */
TypeShares leaks_site_types(const Leaks *leaks, const Site *site);

/* The links of a lost site's cycles, each once. NULL if it has none. The caller frees them. */
GStrv leaks_site_cycle(const Leaks *leaks, const Site *site);

/* Ranks the sites of the blocks that a lost site holds into `held`, which starts as zeros. */
void leaks_site_holdings(const Leaks *leaks, const Site *site, size_t limit, SiteList *held);

/* ---- Views (leaks_text.c, leaks_json.c) ----------------------------------------------------- */

/* One sentence: does it leak, and how much? It holds users' text. The caller frees it. */
char *leaks_finding(const Leaks *leaks);

/* Without `all_sites`, it shows only a few of the sites that are no leak. */
void leaks_print(const Leaks *leaks, View *view, bool all_sites);

/* Writes the members of the report's object, with at most `limit` sites unless that is 0. */
void leaks_write_json(const Leaks *leaks, View *view, size_t limit);

#endif
