/* The names of all categories: the program's own, those of the rules, and the default ones. */
#ifndef HEAPLEDGER_ANALYSIS_CATEGORY_TREE_H
#define HEAPLEDGER_ANALYSIS_CATEGORY_TREE_H

#include "analysis/ids.h"

enum { NO_CATEGORY = 0, CATEGORY_UNKNOWN = 1, CATEGORY_LOADER = 2 };
enum { MAX_CATEGORIES = UINT16_MAX, MAX_CATEGORY_DEPTH = 32 };

/* Codes from here up are ours; the rest are the program's. */
#define CATEGORY_FIRST_BUILT_IN_CODE 0x80000000U

typedef struct {
  CategoryId id;
  CategoryId parent; /* A lower id, or NO_CATEGORY for a root. */
  uint32_t code;     /* The program's, or one of ours that depends only on the path. */
  unsigned depth;    /* 0 for a root. */
  char *path;        /* "Cache/Index". Unique. */
  const char *name;  /* "Index" */
  bool in_use;       /* Declared by a needed process, or asked about. The index has others too. */
} Category;

typedef struct {
  GPtrArray *all; /* Category *, by id. Element 0 is NULL.  */
  GHashTable *by_path;
} CategoryTree;

CategoryTree *category_tree_new(void);
void category_tree_free(CategoryTree *tree);

/* Finds or adds `path`, such as "Cache/Index". Past the limits above it gives the nearest ancestor,
 * or Unknown. */
CategoryId category_tree_add(CategoryTree *tree, const char *path);

/* The same for one level, whose name may have a slash in it, as "I/O" does. */
CategoryId category_tree_add_child(CategoryTree *tree, CategoryId parent, const char *name);

/* A category as one process declared it. Another may give the same path another code. */
typedef struct {
  uint32_t id;
  uint32_t code; /* 0 if it keeps ours. */
} DeclaredCategory;

/* These mark the category and its ancestors. */
void category_tree_declare(CategoryTree *tree, DeclaredCategory declared);
void category_tree_use(CategoryTree *tree, CategoryId id);

/* Loads only into a new one. */
void category_tree_archive(CategoryTree *tree, Archive *archive);

/* NO_CATEGORY if there is none. */
CategoryId category_tree_find(const CategoryTree *tree, const char *path);

static inline Category *category_at(const CategoryTree *tree, CategoryId id) {
  return tree->all->pdata[id];
}

/* By path. */
static inline int category_compare(const CategoryTree *tree, CategoryId a, CategoryId b) {
  return g_strcmp0(category_at(tree, a)->path, category_at(tree, b)->path);
}

#endif
