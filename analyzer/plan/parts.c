#include "plan/parts.h"

#include "symbols/symbol_table.h"

#include <stdlib.h>

static int compare_with_part(const void *address, const void *item) {
  const Loaded *code = &((const Part *)item)->code;
  uint64_t wanted = *(const uint64_t *)address;
  return wanted < code->address ? -1 : wanted - code->address >= MAX(code->size, 1);
}

const Part *parts_at(const Parts *parts, uint64_t address) {
  if (!parts->list->len) return NULL;
  return bsearch(&address, parts->list->data, parts->list->len, sizeof(Part), compare_with_part);
}

/* An operator that has a name of the allocator's too is its own. Such a function may throw. */
static void add_alias(Part *part, const Part *alias) {
  bool is_own_operator = (part->role == ROLE_OPERATOR) != (alias->role == ROLE_OPERATOR);
  bool has_entry = part->role >= ROLE_OPERATOR;
  if (alias->role >= ROLE_OPERATOR && (!has_entry || alias->entry.kind == ENTRY_NEW))
    part->entry = alias->entry;
  if (alias->role > part->role) part->name = alias->name;
  if (alias->code.size > part->code.size) part->code = alias->code;
  part->role = is_own_operator ? ROLE_ENTRY : MAX(part->role, alias->role);
}

static void add_by_name(Parts *parts) {
  const GArray *functions = parts->subject->functions;
  for (guint i = 0; i < functions->len; i++) {
    const IndexedRange *symbol = &g_array_index(functions, IndexedRange, i);
    Part part = {.name = symbol_raw_name(symbol)};
    part.role = role_of(part.name, parts->families, &part.entry);
    if (!part.role) continue;
    part.code = subject_code(parts->subject, symbol->start, symbol->end);
    Part *last = parts->list->len ? &g_array_index(parts->list, Part, parts->list->len - 1) : NULL;
    if (last && last->code.address == part.code.address)
      add_alias(last, &part);
    else if (part.code.bytes)
      g_array_append_val(parts->list, part);
  }
}

static bool branches_to(const Parts *parts, const Part *part, Role role) {
  g_autoptr(GArray) branches = g_array_new(false, false, sizeof(Branch));
  cpu_decode_branches(parts->decoder, part->code, branches);
  for (guint i = 0; i < branches->len; i++) {
    const Part *target = parts_at(parts, g_array_index(branches, Branch, i).to);
    if (target && target != part && target->role == role) return true;
  }
  return false;
}

/* Of an allocator that we do not know, we can only see that `new` goes its own way. */
static bool new_bypasses_malloc(const Parts *parts) {
  FOR_EACH_PART(part, parts)
    if (part->role == ROLE_OPERATOR && is_same_function(part->name, "_Znwm"))
      return !branches_to(parts, part, ROLE_ENTRY);
  return false;
}

/* Any other operator is the program's or the C++ library's, and its blocks are seen further in. */
static void adopt_operators(Parts *parts) {
  bool all = !(parts->families & FAMILIES_KNOWN) && new_bypasses_malloc(parts);
  FOR_EACH_PART(part, parts)
    if (part->role == ROLE_OPERATOR && (all || branches_to(parts, part, ROLE_CORE)))
      part->role = ROLE_ENTRY;
}

Parts *parts_find(const Subject *subject, Decoder *decoder, Families families) {
  Parts *parts = g_new(Parts, 1);
  *parts = (Parts){subject, decoder, families, g_array_new(false, false, sizeof(Part))};
  add_by_name(parts);
  adopt_operators(parts);
  return parts;
}

void parts_free(Parts *parts) {
  g_array_unref(parts->list);
  g_free(parts);
}
