/* Folds the dominator tree by site, and keeps its heaviest branches. */
#include "leaks/retainer_parts.h"

#include "base/radix_sort.h"

enum { MAX_DEPTH = 32 }; /* What lies deeper is counted in the branch at this depth. */

static uint32_t find_or_grow(Folder *folder, uint32_t parent, HolderId holder) {
  for (uint32_t above = parent; above != NO_PARENT;
       above = branch_at(folder->branches, above)->parent)
    if (branch_at(folder->branches, above)->holder == holder) return above;
  uint32_t depth = parent == NO_PARENT ? 0 : branch_at(folder->branches, parent)->depth + 1;
  if (depth > MAX_DEPTH) return parent;
  g_array_append_vals(folder->branches,
                      &(Branch){.holder = holder, .parent = parent, .depth = depth}, 1);
  return folder->branches->len - 1;
}

static uint32_t branch_for(Folder *folder, uint32_t parent, HolderId holder) {
  if (parent != NO_PARENT && branch_at(folder->branches, parent)->holder == holder) return parent;
  void *pair = GSIZE_TO_POINTER(
      (uint32_t)(parent + 1) * (size_t)folder->folding->retainers->holders->len + holder);
  guint place = GPOINTER_TO_UINT(g_hash_table_lookup(folder->places, pair));
  if (!place) {
    place = find_or_grow(folder, parent, holder) + 1;
    g_hash_table_insert(folder->places, pair, GUINT_TO_POINTER(place));
  }
  return place - 1;
}

uint32_t folder_place(Folder *folder, uint32_t parent, Node node) {
  const Folding *folding = folder->folding;
  if (parent == NO_PARENT && !retention_root(folding->retention, node))
    parent = branch_for(folder, NO_PARENT, holder_above(folding, node));
  return branch_for(folder, parent, folding->holder_of[node]);
}

static void fold(Folder *folder, const Dominators *dominators) {
  const Retention *retention = folder->folding->retention;
  AUTO_HUGE uint32_t *branch_of = HUGE_ARRAY(uint32_t, (size_t)dominators->count + 1);
  for (Node place = 0; place < dominators->count; place++) {
    Node node = dominators->order[place];
    Node parent = dominators->parents[node];
    branch_of[node] = folder_place(folder, parent == NO_NODE ? NO_PARENT : branch_of[parent], node);
    amount_add(&branch_at(folder->branches, branch_of[node])->own,
               selected_amount(retention, node));
  }
  for (uint32_t index = folder->branches->len; index-- > 0;) {
    Branch *branch = branch_at(folder->branches, index);
    amount_add(&branch->retained, branch->own);
    if (branch->parent != NO_PARENT)
      amount_add(&branch_at(folder->branches, branch->parent)->retained, branch->retained);
  }
}

/* No child outweighs its parent and the sort is stable, so each comes after its parent. */
static size_t rank(const GArray *branches, Keyed *ranked) {
  size_t count = 0;
  for (uint32_t index = 0; index < branches->len; index++) {
    Amount retained = branch_at(branches, index)->retained;
    if (retained.blocks) ranked[count++] = (Keyed){~retained.bytes, index};
  }
  radix_sort(ranked, count);
  return count;
}

/* `places` holds first how many rows each branch needs, and then where its next child goes. */
static void lay_out(Retainers *retainers, const GArray *branches, const Keyed *ranked,
                    size_t count) {
  AUTO_HUGE uint32_t *places = HUGE_ARRAY(uint32_t, (size_t)branches->len + 1);
  AUTO_HUGE uint32_t *rows = HUGE_ARRAY(uint32_t, (size_t)branches->len + 1);
  for (size_t i = count; i-- > 0;) {
    uint32_t parent = branch_at(branches, ranked[i].value)->parent;
    places[ranked[i].value]++;
    if (parent != NO_PARENT) places[parent] += places[ranked[i].value];
  }
  g_array_set_size(retainers->tree, (guint)count);
  uint32_t next_top = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t index = ranked[i].value;
    Branch branch = *branch_at(branches, index);
    uint32_t *next = branch.parent == NO_PARENT ? &next_top : &places[branch.parent];
    rows[index] = *next;
    *next += places[index];
    places[index] = rows[index] + 1;
    if (branch.parent != NO_PARENT) branch.parent = rows[branch.parent];
    *branch_at(retainers->tree, rows[index]) = branch;
    retainers_holder(retainers, branch.holder)->shown = true;
  }
}

void retainers_fold_tree(const Folding *folding, const Dominators *dominators) {
  Retainers *retainers = folding->retainers;
  g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(Branch));
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  fold(&(Folder){branches, places, folding}, dominators);
  g_autofree Keyed *ranked = g_new0(Keyed, (size_t)branches->len + 1);
  size_t count = rank(branches, ranked);
  lay_out(retainers, branches, ranked, MIN(count, folding->limit));
}
