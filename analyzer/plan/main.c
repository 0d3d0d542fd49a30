/* heapledger-plan, which the recorder runs: see common/allocators/plan.h. */
#include "plan/copies.h"
#include "plan/hazards.h"
#include "symbols/symbol_table.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 60, PADDING_BYTES = 15 };

static const IndexedRange *find_function(const Subject *subject, const char *name) {
  for (guint i = 0; i < subject->functions->len; i++) {
    const IndexedRange *symbol = &g_array_index(subject->functions, IndexedRange, i);
    if (*symbol_raw_name(symbol) == *name && strcmp(symbol_raw_name(symbol), name) == 0)
      return symbol;
  }
  return NULL;
}

static Witness witness_of(Loaded loaded) {
  return (Witness){{loaded.address, loaded.size}, witness_checksum(loaded.bytes, loaded.size)};
}

/* They come in order of address. One that is at most `gap` from the last becomes a part of that. */
static void add_extent(Extents *extents, uint64_t start, uint64_t end, uint64_t gap) {
  Extent *last = extents->count ? &extents->at[extents->count - 1] : NULL;
  if (last && start <= last->start + last->bytes + gap)
    last->bytes = MAX(last->bytes, end - last->start);
  else if (extents->count < MAX_EXTENTS)
    extents->at[extents->count++] = (Extent){start, end - start};
}

static void list_own_symbols(const Parts *parts, Plan *plan) {
  FOR_EACH_PART(part, parts)
    if (part->role != ROLE_OPERATOR)
      add_extent(&plan->code, part->code.address, part->code.address + part->code.size,
                 PADDING_BYTES);
  const GArray *variables = parts->subject->variables;
  for (guint i = 0; i < variables->len; i++) {
    const IndexedRange *symbol = &g_array_index(variables, IndexedRange, i);
    if (is_own_variable(symbol_raw_name(symbol), parts->families))
      add_extent(&plan->data, symbol->start, symbol->end, 0);
  }
}

/* Such a function needs no patch, and is often too short for one. */
static bool only_forwards(const Parts *parts, const Part *part) {
  uint64_t address = cpu_forwards_to(parts->decoder, part->code);
  const Part *target = address ? parts_at(parts, address) : NULL;
  return target && target != part && target->role == ROLE_ENTRY && target->code.address == address;
}

static char *add_diversion(const Parts *parts, const Part *part, uint64_t cells, Plan *plan) {
  if (plan->count == MAX_DIVERSIONS) return g_strdup("it has too many entry points");
  uint64_t cell = cells + plan->count * sizeof(Cell);
  Diversion *diversion = &plan->diversions[plan->count++];
  *diversion = (Diversion){.entry = part->entry, .function = witness_of(part->code)};
  const char *trouble = cpu_divert(parts->decoder, part->code, cell, diversion, &plan->fakes_calls);
  return trouble ? g_strdup_printf("%s %s", part->name, trouble) : NULL;
}

static bool diverts(const Plan *plan, EntryKind kind) {
  for (size_t i = 0; i < plan->count; i++)
    if (plan->diversions[i].entry.kind == kind) return true;
  return false;
}

/* With only some entry points diverted, blocks would seem to leak or to be freed twice. */
static char *divert_all(const Parts *parts, uint64_t cells, Plan *plan) {
  if (plan->code.count == MAX_EXTENTS) return g_strdup("its code is in too many pieces");
  char *refusal = find_false_name(parts);
  FOR_EACH_PART(part, parts)
    if (!refusal && part->role == ROLE_ENTRY && !only_forwards(parts, part))
      refusal = add_diversion(parts, part, cells, plan);
  if (refusal) return refusal;
  if (!diverts(plan, ENTRY_FREE)) return g_strdup("no symbol names a function that frees");
  refusal = find_side_door(parts, plan) ?: find_stray_branch(parts, plan);
  return refusal || parts->families & FAMILIES_KNOWN ? refusal : find_inlined_entry(parts);
}

/* Returns why the allocator must be left alone, or NULL. */
static char *make_plan(const char *path, Families families, uint64_t cells, Plan *plan) {
  g_autoptr(Subject) subject = subject_open(path);
  g_autoptr(Decoder) decoder = decoder_new();
  if (!subject) return g_strdup("its file cannot be read");
  if (!decoder) return g_strdup("Capstone does not know this CPU");
  if (!subject->functions->len) return g_strdup("it is stripped, and no debug file was found");
  if (find_function(subject, "__sanitizer_get_heap_size")) return g_strdup("it is a sanitizer's");
  if (find_function(subject, "malloc")) families |= FAMILY_LIBC;

  const IndexedRange *visit = find_function(subject, VISIT_HEAP_NAME);
  plan->families = families;
  plan->visit_heap = visit ? visit->start : 0;
  plan->build_id = witness_of(subject->build_id);
  g_autoptr(Parts) parts = parts_find(subject, decoder, families);
  list_own_symbols(parts, plan);
  return divert_all(parts, cells, plan);
}

/* The program waits for us, with its signals blocked. */
static void limit_time(void) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  (void)signal(SIGALRM, SIG_DFL);
  alarm(PATIENCE_SECONDS);
}

int main(int argc, char **argv) {
  if (argc != 4) {
    g_printerr(PLANNER_NAME " is run by heapledger's recorder, and is of no use by hand\n");
    return 2;
  }
  limit_time();
  static Plan plan = {.version = PLAN_VERSION};
  g_autofree char *refusal = make_plan(argv[1], (Families)g_ascii_strtoull(argv[2], NULL, 16),
                                       g_ascii_strtoull(argv[3], NULL, 16), &plan);
  g_strlcpy(plan.refusal, refusal ?: "", sizeof plan.refusal);
  return fwrite(&plan, sizeof plan, 1, stdout) == 1 && fflush(stdout) == 0 ? 0 : 1;
}
