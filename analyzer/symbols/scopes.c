#include "symbols/scopes.h"

#include "base/order.h"
#include "symbols/range_index.h"

#include <dwarf.h>

enum { DEEPEST_NESTING = 2048, NO_SCOPE = -1 };

typedef struct {
  void *entry; /* Where its DIE is. */
  int parent;
} Scope;

struct UnitScopes {
  Dwarf *dwarf;
  GArray *scopes; /* Scope, in the order of the file: parents come first. */
  GArray *code;   /* A range index of positions in `scopes`. */
  uint64_t discarded_end;
};

uint64_t add_die_ranges(GArray *index, Dwarf_Die *die, uint64_t value) {
  uint64_t discarded_end = 0;
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
    if (start == 0)
      discarded_end = MAX(discarded_end, end);
    else
      range_index_add(index, start, end, value);
  }
  return discarded_end;
}

static int add_scope(UnitScopes *unit, Dwarf_Die *die, int parent) {
  Scope scope = {.entry = die->addr, .parent = parent};
  g_array_append_val(unit->scopes, scope);
  return (int)unit->scopes->len - 1;
}

/* The place of a DIE in the walk. */
typedef struct {
  int scope;
  int depth;
  bool in_code; /* Inside a function that the linker kept. */
} Nesting;

/* Notes `die`, and returns the nesting of its children. */
static Nesting enter(UnitScopes *unit, Dwarf_Die *die, Nesting nesting) {
  nesting.depth++;
  switch (dwarf_tag(die)) {
  case DW_TAG_subprogram: {
    guint ranges_before = unit->code->len;
    nesting.scope = add_scope(unit, die, nesting.scope);
    uint64_t discarded_end = add_die_ranges(unit->code, die, nesting.scope);
    unit->discarded_end = MAX(unit->discarded_end, discarded_end);
    nesting.in_code = unit->code->len > ranges_before;
    break;
  }
  case DW_TAG_inlined_subroutine:
    nesting.scope = add_scope(unit, die, nesting.scope);
    if (nesting.in_code) add_die_ranges(unit->code, die, nesting.scope);
    break;
  case DW_TAG_namespace:
  case DW_TAG_class_type:
  case DW_TAG_structure_type:
  case DW_TAG_union_type: nesting.scope = add_scope(unit, die, nesting.scope); break;
  default: break;
  }
  return nesting;
}

/* Visits all below `parent`. Returns the null entry that ends its children, or NULL if it has none
 * or they are damaged. Going on from there reads each DIE once: dwarf_siblingof would read a whole
 * subtree again, at every level, in clang's output. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NESTING.
static uint8_t *walk_children(UnitScopes *unit, Dwarf_Die *parent, Nesting nesting) {
  Dwarf_Die die;
  if (nesting.depth > DEEPEST_NESTING || dwarf_child(parent, &die) != 0) return NULL;
  for (;;) {
    uint8_t *end = walk_children(unit, &die, enter(unit, &die, nesting));
    Dwarf_Die next = {0};
    if (end) {
      if (!dwarf_die_addr_die(unit->dwarf, end + 1, &next) || next.cu != die.cu) return NULL;
      if (end[1] == 0) return end + 1;
    } else {
      int status = dwarf_siblingof(&die, &next);
      if (status != 0) return status > 0 ? next.addr : NULL;
    }
    die = next;
  }
}

UnitScopes *unit_scopes_new(Dwarf_Die *unit) {
  UnitScopes *scopes = g_new0(UnitScopes, 1);
  scopes->dwarf = dwarf_cu_getdwarf(unit->cu);
  scopes->scopes = g_array_new(FALSE, FALSE, sizeof(Scope));
  scopes->code = range_index_new();
  walk_children(scopes, unit, (Nesting){.scope = NO_SCOPE});
  range_index_seal(scopes->code);
  return scopes;
}

void unit_scopes_free(UnitScopes *scopes) {
  g_array_unref(scopes->scopes);
  g_array_unref(scopes->code);
  g_free(scopes);
}

static bool get_die(const UnitScopes *scopes, int position, Dwarf_Die *die) {
  if (position == NO_SCOPE) return false;
  return dwarf_die_addr_die(scopes->dwarf, g_array_index(scopes->scopes, Scope, position).entry,
                            die) != NULL;
}

bool unit_scopes_at(const UnitScopes *scopes, uint64_t address, Dwarf_Die *scope) {
  const IndexedRange *range = range_index_find(scopes->code, address);
  return range && get_die(scopes, (int)range->value, scope);
}

static int compare_entries(const void *left, const void *right) {
  const Scope *a = left, *b = right;
  return ORDER_OF(a->entry, b->entry);
}

bool unit_scopes_leave(const UnitScopes *scopes, Dwarf_Die *scope) {
  Scope wanted = {.entry = scope->addr};
  guint position = 0;
  return g_array_binary_search(scopes->scopes, &wanted, compare_entries, &position) &&
         get_die(scopes, g_array_index(scopes->scopes, Scope, position).parent, scope);
}

bool unit_scopes_shadowed(const UnitScopes *scopes, uint64_t address) {
  return address <= scopes->discarded_end;
}
