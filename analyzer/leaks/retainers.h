/* Who keeps what alive in one process: its retention graph, folded by site so that it can be read.
 *
 * Sizes count the blocks that pass the filter. Paths lead through any block. */
#ifndef HEAPLEDGER_LEAKS_RETAINERS_H
#define HEAPLEDGER_LEAKS_RETAINERS_H

#include "leaks/dominators.h"
#include "leaks/holders.h"
#include "leaks/retention.h"
#include "view/view.h"

/* The first two kinds have one holder each, whose id is the kind. */
typedef enum {
  HOLDER_LOST,
  HOLDER_UNSEEN, /* Stands above blocks that no pointer was found to, but that are not proven lost.
                  */
  HOLDER_SHARED, /* Stands above those that several roots hold, of which `root` is the nearest. */
  HOLDER_ROOT,
  HOLDER_SITE,
} HolderKind;

typedef uint32_t HolderId;
#define NO_PARENT UINT32_MAX

typedef struct {
  HolderKind kind;
  Root root;
  StackId stack;
  Amount own;
  uint64_t retained_bytes; /* What would be lost without it, its own blocks included. */
  bool shown;              /* It is in the tree or on a path. */
} Holder;

/* A node of the dominator tree, in which the blocks of one site under one parent are one. A site
 * that recurs below itself, as in a list, is counted at its first place. */
typedef struct {
  HolderId holder;
  uint32_t parent; /* An earlier branch, or NO_PARENT. */
  uint32_t depth;
  Amount own, retained;
} Branch;

/* The path that carries most of a site, from the root that holds most of it. */
typedef struct {
  HolderId site;
  Verdict verdict;
  GArray *steps;     /* HolderId, from the root. Loops are left out, and the site is last. */
  uint32_t pointers; /* How many the shortest such path has. */
  Amount carried;    /* The blocks of the site that are reached by those steps. */
  Holders holders;   /* Of the whole site. */
} HolderPath;

typedef struct {
  HolderId source, target;
  uint64_t pointers;
} HolderEdge;

typedef struct {
  CategoryId category;
  uint64_t bytes, retained_bytes;
} RetainingCategory;

typedef struct {
  const Process *process;
  unsigned scan_number;
  bool at_exit;
  Amount total;
  GArray *holders;    /* Holder, by id. */
  GArray *tree;       /* Branch: the heaviest, each followed by those below it. */
  GArray *paths;      /* HolderPath, for the largest sites. */
  GArray *edges;      /* HolderEdge, between the holders that are shown. */
  GArray *categories; /* RetainingCategory, heaviest first. */
} Retainers;

/* At the process's first whole scan that is wanted for `at`, as in scan_is_wanted(); or NULL. Keeps
 * `limit` branches and paths, or all for 0. */
Retainers *retainers_of(Analysis *analysis, const Process *process, const Moment *at, size_t limit);
void retainers_free(Retainers *retainers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Retainers, retainers_free)

/* The same for the process with the most selected bytes at its scan. Fails if there is no such
 * scan. */
Retainers *retainers_find(Analysis *analysis, const Moment *at, size_t limit, GError **error);

static inline Holder *retainers_holder(const Retainers *retainers, HolderId id) {
  return &g_array_index(retainers->holders, Holder, id);
}

/* ---- Views (retainers_view.c) ---------------------------------------------------------------- */

/* Safe for a terminal, in at most `columns`. The caller frees it. */
char *holder_describe(View *view, const Holder *holder, size_t columns);

void retainers_print(const Retainers *retainers, View *view);
void retainers_print_dot(const Retainers *retainers, View *view);

/* Writes the members of the report's object. */
void retainers_write_json(const Retainers *retainers, View *view);

#endif
