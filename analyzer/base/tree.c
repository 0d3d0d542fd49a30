#include "base/tree.h"

#include <stdbool.h>

typedef struct {
  GCompareDataFunc compare;
  const void *wanted;
  TreeKeys *found;
} Search;

/* It never reports a match, so the search passes both neighbours on its way to a leaf. */
static int descend(const void *key, const void *context) {
  const Search *search = context;
  bool is_above = search->compare(key, search->wanted, NULL) > 0;
  *(is_above ? &search->found->above : &search->found->floor) = key;
  return is_above ? -1 : 1;
}

TreeKeys tree_keys_around(GTree *tree, GCompareDataFunc compare, const void *wanted) {
  TreeKeys found = {0};
  g_tree_search(tree, descend, &(Search){compare, wanted, &found});
  return found;
}
