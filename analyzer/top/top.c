#include "top/top.h"

#include "base/error.h"

static void add_part(Top *top, const Process *process, SitePart part) {
  if (!part.amount.blocks) return;
  part.process = process;
  part.weight = measure_weight(top->query.by, part.amount);
  site_list_add(&top->sites, part);
  if (part.kind == TOP_DECLINE) amount_add(&top->decline, part.amount);
}

static bool tally_sites(Top *top, Analysis *analysis, GError **error) {
  g_autoptr(GArray) arrivals =
      index_arrivals(analysis, top->query.at ?: &(Moment){.kind = MOMENT_END}, error);
  if (!arrivals) return false;
  FOR_EACH_ARRIVAL(arrival, arrivals) {
    g_autoptr(GArray) rows =
        index_measure(analysis, arrival->process, arrival->point, top->query.by);
    tally_rows_fold_threads(rows);
    FOR_EACH_ROW(row, rows)
      add_part(top, arrival->process,
               (SitePart){.stack = row->bin.stack,
                          .amount = measure_amount(top->query.by, &row->counts),
                          .order = row->bin.group,
                          .heap = row->bin.heap});
  }
  return true;
}

/* ---- Sites of chosen blocks ---------------------------------------------------------------- */

typedef struct {
  Top *top;
  GArray *parts;  /* SitePart, of the present process. */
  Vector part_of; /* guint for each stack and each kind: its index in those, if that has it. */
} Chosen;

static Amount *amount_of(Chosen *chosen, StackId stack, uint32_t kind, const Bin *bin) {
  guint *index = VECTOR_AT(&chosen->part_of, guint, 2 * (size_t)stack + kind);
  SitePart *part =
      *index < chosen->parts->len ? &g_array_index(chosen->parts, SitePart, *index) : NULL;
  if (!part || part->stack != stack || part->kind != kind) {
    *index = chosen->parts->len;
    g_array_append_val(
        chosen->parts,
        ((SitePart){.stack = stack, .kind = kind, .order = bin->group, .heap = bin->heap}));
    part = &g_array_index(chosen->parts, SitePart, *index);
  }
  part->order = MIN(part->order, bin->group);
  return &part->amount;
}

static void count_block(void *self, const ProcessState *state, const Block *block,
                        const Release *release, int sign) {
  Chosen *chosen = self;
  const TopQuery *query = &chosen->top->query;
  bool freed = release && (release->kind == RELEASE_FREE || release->kind == RELEASE_SPLIT);
  if ((query->freed_by && !freed) ||
      (query->by == MEASURE_TEMPORARY && !(freed && release->temporary)))
    return;
  const Bin *bin = state_bin(state, block);
  Amount amount = block_amount(state->process, block);
  if (release) amount.bytes -= release->kept_bytes;
  amount_add(amount_of(chosen, query->freed_by ? release->stack : bin->stack,
                       sign < 0 ? TOP_DECLINE : TOP_ORDINARY, bin),
             amount);
}

static void end_process(void *self, const Process *process) {
  Chosen *chosen = self;
  for (guint i = 0; i < chosen->parts->len; i++)
    add_part(chosen->top, process, g_array_index(chosen->parts, SitePart, i));
  g_array_set_size(chosen->parts, 0);
}

static bool has_free_stacks(const Analysis *analysis) {
  for (Upid upid = 1; upid < analysis->processes->len; upid++)
    if (analysis_process(analysis, upid)->image->header.flags & PROCESS_FREE_STACKS) return true;
  return false;
}

static bool choose_blocks(Top *top, Analysis *analysis, GError **error) {
  const TopQuery *query = &top->query;
  if (query->freed_by && !has_free_stacks(analysis))
    return fail(error,
                "the recording does not say who freed its blocks; record with --free-stacks");
  g_autoptr(GArray) parts = g_array_new(false, false, sizeof(SitePart));
  Chosen chosen = {top, parts, {0}};
  LifetimeVisitor visitor = {&chosen, query->freed_by || query->by == MEASURE_TEMPORARY,
                             count_block, end_process};
  bool done = lifetime_visit(analysis, &query->lifetime, &visitor, error);
  vector_clear(&chosen.part_of);
  return done;
}

bool top_compute(Top *top, Analysis *analysis, GError **error) {
  bool chooses = top->query.lifetime.rule || top->query.freed_by;
  if (!(chooses ? choose_blocks : tally_sites)(top, analysis, error)) return false;
  top->sites.sets_objects_apart = true;
  site_list_rank(&top->sites, analysis->code, top->query.limit);
  return true;
}

void top_clear(Top *top) { site_list_clear(&top->sites); }
