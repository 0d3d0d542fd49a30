/* Ranks call sites. Stacks of one process that read the same once symbolized are one site. */
#ifndef HEAPLEDGER_ANALYSIS_SITES_H
#define HEAPLEDGER_ANALYSIS_SITES_H

#include "analysis/analysis.h"

typedef struct {
  const Process *process;
  StackId stack;
  uint32_t kind; /* The caller's, such as a verdict. Sites of different kinds stay apart. */
  Amount amount;
  uint64_t weight; /* What it is ranked by: its bytes, its blocks, or any other sum. */
  size_t row;      /* The caller's, to find more about it. */
  BinId order;     /* Of its group. Of equal weights, the lower comes first. */
  HeapId heap;
} SitePart;

typedef struct {
  const Process *process;
  StackId stack; /* That of its heaviest part, */
  HeapId heap;   /* and so is this. */
  uint32_t kind;
  Amount amount;
  uint64_t weight;
  const SitePart *parts; /* What was added up. */
  size_t part_count;
} Site;

typedef struct {
  Site *sites; /* Heaviest first. Set by site_list_rank(). */
  size_t count;
  Amount total;            /* Of all that was added, shown or not. */
  uint64_t weight;         /* Likewise. */
  bool cut;                /* The limit left some out. */
  bool sets_objects_apart; /* If the caller sets it, HEAP_PYMALLOC has sites of its own. */
  Vector parts;            /* SitePart, as they were added. */
  size_t part_count;
  SitePart *shown_parts; /* Private. */
} SiteList;

/* Such blocks have no stack, so the site stands for any number of true ones. */
static inline bool site_is_before_attach(const Site *site) {
  return is_before_attach(site->process, site->heap, site->stack);
}

/* Start with zeros. Add each stack once or a few times, not once a block. */
void site_list_add(SiteList *list, SitePart part);

/* Adds a part that is ranked by its bytes, unless it has no blocks. */
void site_list_add_amount(SiteList *list, const Process *process, const Bin *bin, Amount amount);

/* Once, when all have been added: finds the heaviest `limit` sites, or all for 0. It looks up only
 * the symbols that it must. */
void site_list_rank(SiteList *list, Code *code, size_t limit);

void site_list_clear(SiteList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SiteList, site_list_clear)

#endif
