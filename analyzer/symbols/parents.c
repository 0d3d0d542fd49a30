#include "symbols/parents.h"

#include "symbols/dies.h"

enum { DEEPEST_NESTING = 2048 };

GHashTable *parents_new(void) {
  return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

/* Where they are, in order. */
static const GPtrArray *children_of(GHashTable *parents, Dwarf_Die *parent) {
  GPtrArray *children = g_hash_table_lookup(parents, parent->addr);
  if (children) return children;
  g_hash_table_insert(parents, parent->addr, children = g_ptr_array_new());
  FOR_EACH_CHILD(child, parent) g_ptr_array_add(children, child.addr);
  return children;
}

/* The last that starts at or before `entry`, or NULL. */
static void *child_around(const GPtrArray *children, const void *entry) {
  guint low = 0, high = children->len;
  while (low < high) {
    guint middle = low + (high - low) / 2;
    if (children->pdata[middle] <= entry)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? children->pdata[low - 1] : NULL;
}

static bool is_named_scope(Dwarf_Die *die) {
  int tag = dwarf_tag(die);
  return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
         die_is_class(die);
}

bool parents_leave(GHashTable *parents, Dwarf_Die *die) {
  Dwarf_Die outer, found = {0};
  if (!dwarf_diecu(die, &outer, NULL, NULL)) return false;
  for (int depth = 0; depth < DEEPEST_NESTING; depth++) {
    void *child = child_around(children_of(parents, &outer), die->addr);
    if (child == die->addr) break;
    if (!child || !dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), child, &outer)) return false;
    if (is_named_scope(&outer)) found = outer;
  }
  if (found.addr) *die = found;
  return found.addr != NULL;
}
