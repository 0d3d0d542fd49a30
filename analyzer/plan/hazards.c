#include "plan/hazards.h"

#include "symbols/symbol_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Where no symbol says, decoding starts this far before a suspect byte, to fall into step. */
enum { RUN_UP_BYTES = 1024, AROUND_BYTES = 16 };

typedef struct {
  const Parts *parts;
  const Plan *plan;
  char *found;
} Search;

static const Diversion *diversion_of(const Plan *plan, const Part *part) {
  for (size_t i = 0; i < plan->count; i++)
    if (plan->diversions[i].function.extent.start == part->code.address)
      return &plan->diversions[i];
  return NULL;
}

static const char *function_at(const Parts *parts, uint64_t address) {
  const Range *symbol = symbol_table_find(parts->subject->functions, address);
  return symbol ? symbol_raw_name(symbol) : "code without a name";
}

/* A loop that went round through the hook would use more stack each time. */
static bool breaks_patch(const Search *search, const Part *target, Branch branch) {
  if (branch.to - target->code.address >= AROUND_BYTES) return false;
  const Diversion *diversion = diversion_of(search->plan, target);
  if (!diversion || branch.to >= diversion->patched.start + diversion->patched.bytes) return false;
  if (branch.to > diversion->patched.start) return true;
  const Part *source = parts_at(search->parts, branch.from);
  return !branch.is_call && source && is_same_function(source->name, target->name);
}

static bool is_hazard(const Search *search, const Part *target, Branch branch) {
  if (target->role == ROLE_CORE)
    return branch.to == target->code.address && !parts_at(search->parts, branch.from);
  return target->role == ROLE_ENTRY && breaks_patch(search, target, branch);
}

static bool is_real(const Parts *parts, Branch guess) {
  const Range *function = symbol_table_find(parts->subject->functions, guess.from);
  uint64_t start = function ? function->start : guess.from - MIN(guess.from, RUN_UP_BYTES);
  Loaded code = subject_code(parts->subject, start, guess.from + AROUND_BYTES);
  if (code.address + code.size <= guess.from) return true;
  g_autoptr(GArray) branches = g_array_new(false, false, sizeof(Branch));
  cpu_decode_branches(parts->decoder, code, branches);
  for (guint i = 0; i < branches->len; i++) {
    Branch branch = g_array_index(branches, Branch, i);
    if (branch.to == guess.to && guess.from - branch.from < AROUND_BYTES) return true;
  }
  return false;
}

static char *describe_copy(const char *copied, const char *holder) {
  return g_strdup_printf("%s is inlined in %s", copied, holder);
}

static void check_guess(Branch guess, void *context) {
  Search *search = context;
  const Part *target = search->found ? NULL : parts_at(search->parts, guess.to);
  if (!target || !is_hazard(search, target, guess) || !is_real(search->parts, guess)) return;
  const char *source = function_at(search->parts, guess.from);
  search->found = target->role == ROLE_CORE
                      ? describe_copy("an entry point", source)
                      : g_strdup_printf("%s has a jump into its first bytes", target->name);
}

static Extent extent_of_targets(const Parts *parts) {
  Extent all = {0};
  FOR_EACH_PART(part, parts) {
    if (part->role != ROLE_CORE && part->role != ROLE_ENTRY) continue;
    if (!all.bytes) all.start = part->code.address;
    all.bytes = part->code.address + AROUND_BYTES - all.start;
  }
  return all;
}

char *find_stray_branch(const Parts *parts, const Plan *plan) {
  Search search = {parts, plan, NULL};
  const GArray *code = parts->subject->code;
  for (guint i = 0; i < code->len; i++)
    cpu_guess_branches(g_array_index(code, Loaded, i), extent_of_targets(parts), check_guess,
                       &search);
  return search.found;
}

char *find_side_door(const Parts *parts, const Plan *plan) {
  const GArray *functions = parts->subject->functions;
  for (guint i = 0; i < functions->len; i++) {
    const Range *symbol = &g_array_index(functions, Range, i);
    const Part *part = parts_at(parts, symbol->start);
    const Diversion *diversion = part ? diversion_of(plan, part) : NULL;
    if (diversion && symbol->start - diversion->patched.start - 1 < diversion->patched.bytes - 1)
      return g_strdup_printf("%s starts in the first bytes of %s", symbol_raw_name(symbol),
                             part->name);
  }
  return NULL;
}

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
  return describe_copy(name, function_at(parts, start));
}

static char *search_below(const Parts *parts, Dwarf_Die *parent) {
  Dwarf_Die die;
  char *found = NULL;
  for (int done = dwarf_child(parent, &die); !done && !found; done = dwarf_siblingof(&die, &die)) {
    if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) found = check_inlined(parts, &die);
    if (!found) found = search_below(parts, &die);
  }
  return found;
}

static bool has_entry_point(const Parts *parts, Dwarf_Die *unit) {
  FOR_EACH_PART(part, parts)
    if (part->role == ROLE_ENTRY && dwarf_haspc(unit, part->code.address) > 0) return true;
  return false;
}

/* Reading every unit of a large program would take seconds. */
char *find_inlined_entry(const Parts *parts) {
  const ElfFile *file = parts->subject->debug_file ?: parts->subject->binary;
  Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
  char *found = NULL;
  Dwarf_Die die;
  for (Dwarf_CU *unit = NULL;
       dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
    if (has_entry_point(parts, &die)) found = search_below(parts, &die);
  dwarf_end(dwarf);
  return found;
}
