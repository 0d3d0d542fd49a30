#include "plan/copies.h"

#include "symbols/dies.h"
#include "symbols/symbol_table.h"

/* ---- By debug information ------------------------------------------------------------------- */

static char *check_inlined(const Parts *parts, Dwarf_Die *call) {
  Dwarf_Attribute attribute;
  const char *name = dwarf_diename(call);
  EntryPoint entry;
  Dwarf_Addr base = 0, start = 0, end = 0;
  /* A method or a Rust function may be called `free` too, but then it has a linker's name. */
  if (!name || role_of(name, parts->families, &entry) != ROLE_ENTRY ||
      entry.kind == ENTRY_MEASURE || dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute) ||
      dwarf_ranges(call, 0, &base, &start, &end) <= 0 || parts_at(parts, start) ||
      !subject_code(parts->subject, start, end).size)
    return NULL;
  return g_strdup_printf("%s is inlined in %s", name, subject_function_at(parts->subject, start));
}

static char *search_below(const Parts *parts, Dwarf_Die *parent) {
  FOR_EACH_CHILD(die, parent) {
    char *found = dwarf_tag(&die) == DW_TAG_inlined_subroutine ? check_inlined(parts, &die) : NULL;
    if (!found) found = search_below(parts, &die);
    if (found) return found;
  }
  return NULL;
}

static bool has_entry_point(const Parts *parts, Dwarf_Die *unit) {
  FOR_EACH_PART(part, parts)
    if (part->role == ROLE_ENTRY && dwarf_haspc(unit, part->code.address) > 0) return true;
  return false;
}

/* Returns whether any unit has an entry point. Reading all of a large program takes seconds. */
static bool search_units(const Parts *parts, char **found) {
  const ElfFile *file = parts->subject->debug_file ?: parts->subject->binary;
  Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
  bool is_described = false;
  Dwarf_Die die;
  for (Dwarf_CU *unit = NULL;
       dwarf && !*found && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
    /* With split DWARF, the unit is only a skeleton. */
    if (!has_entry_point(parts, &die) || !dwarf_haschildren(&die)) continue;
    is_described = true;
    *found = search_below(parts, &die);
  }
  dwarf_end(dwarf);
  return is_described;
}

/* ---- Without it: a copy uses all the variables that the entry point does -------------------- */

/* Unasked, gcc and clang copy a function of up to 30 to 60 instructions. */
enum { LARGEST_COPIED_BYTES = 320 };

static Extent extent_of(const IndexedRange *symbol) {
  return (Extent){symbol->start, symbol->end - symbol->start};
}

static GPtrArray *variables_of(const Parts *parts, Loaded code) {
  g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
  cpu_find_references(parts->decoder, code, (Extent){0, INT64_MAX}, addresses);
  GPtrArray *variables = g_ptr_array_new();
  for (guint i = 0; i < addresses->len; i++) {
    const IndexedRange *variable =
        symbol_table_find(parts->subject->variables, g_array_index(addresses, uint64_t, i));
    if (variable) g_ptr_array_add(variables, (void *)variable);
  }
  return variables;
}

static bool uses_all(const Parts *parts, Loaded code, const GPtrArray *variables) {
  g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
  for (guint i = 0; i < variables->len; i++) {
    cpu_find_references(parts->decoder, code, extent_of(variables->pdata[i]), addresses);
    if (!addresses->len) return false;
    g_array_set_size(addresses, 0);
  }
  return true;
}

/* Such a function is a helper of the allocator's, which uses its variables by right. */
static bool is_called_by_an_entry(const Parts *parts, uint64_t address) {
  g_autoptr(GArray) branches = g_array_new(false, false, sizeof(Branch));
  FOR_EACH_PART(part, parts)
    if (part->role == ROLE_ENTRY) cpu_decode_branches(parts->decoder, part->code, branches);
  for (guint i = 0; i < branches->len; i++)
    if (g_array_index(branches, Branch, i).to == address) return true;
  return false;
}

static char *search_for_likeness(const Parts *parts, const Part *entry) {
  g_autoptr(GPtrArray) variables = variables_of(parts, entry->code);
  const GArray *functions = parts->subject->functions;
  for (guint i = 0; variables->len && i < functions->len; i++) {
    const IndexedRange *function = &g_array_index(functions, IndexedRange, i);
    if (uses_all(parts, subject_code(parts->subject, function->start, function->end), variables) &&
        !parts_at(parts, function->start) && !is_called_by_an_entry(parts, function->start))
      return g_strdup_printf("%s may be inlined in %s, which only debug information can rule out",
                             entry->name, symbol_raw_name(function));
  }
  return NULL;
}

char *find_inlined_entry(const Parts *parts) {
  char *found = NULL;
  if (search_units(parts, &found)) return found;
  FOR_EACH_PART(part, parts)
    if (!found && part->role == ROLE_ENTRY && part->entry.kind != ENTRY_MEASURE &&
        part->code.size <= LARGEST_COPIED_BYTES)
      found = search_for_likeness(parts, part);
  return found;
}
