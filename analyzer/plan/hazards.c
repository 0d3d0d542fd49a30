#include "plan/hazards.h"

#include "symbols/symbol_table.h"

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
  const IndexedRange *function = symbol_table_find(parts->subject->functions, guess.from);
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

static void check_guess(Branch guess, void *context) {
  Search *search = context;
  const Part *target = search->found ? NULL : parts_at(search->parts, guess.to);
  if (!target || !is_hazard(search, target, guess) || !is_real(search->parts, guess)) return;
  const char *source = subject_function_at(search->parts->subject, guess.from);
  search->found = target->role == ROLE_CORE
                      ? g_strdup_printf("an entry point is inlined in %s", source)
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
    const IndexedRange *symbol = &g_array_index(functions, IndexedRange, i);
    const Part *part = parts_at(parts, symbol->start);
    const Diversion *diversion = part ? diversion_of(plan, part) : NULL;
    if (diversion && symbol->start - diversion->patched.start - 1 < diversion->patched.bytes - 1)
      return g_strdup_printf("%s starts in the first bytes of %s", symbol_raw_name(symbol),
                             part->name);
  }
  return NULL;
}

/* No compiler drops the block that a function frees, or what comes before it. */
char *find_false_name(const Parts *parts) {
  FOR_EACH_PART(part, parts) {
    const void *address = GSIZE_TO_POINTER(part->code.address);
    EntryKind kind = part->entry.kind;
    if (part->role != ROLE_ENTRY) continue;
    if (g_hash_table_contains(parts->subject->resolvers, address))
      return g_strdup_printf("%s is an indirect function", part->name);
    if (g_hash_table_contains(parts->subject->merged, address) && kind != ENTRY_FREE &&
        kind != ENTRY_MEASURE && kind != ENTRY_HOUSEKEEPING)
      return g_strdup_printf("LTO may have changed the arguments of %s", part->name);
  }
  return NULL;
}
