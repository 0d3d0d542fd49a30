#include "top/lifetime_query.h"

#include "base/error.h"
#include "base/units.h"

typedef struct {
  const LifetimeQuery *query;
  const LifetimeVisitor *visitor;
  uint64_t at[LIFETIME_MAX_MARKERS]; /* 0 where it was not reached. */
  bool usable;
  bool out_of_order; /* It reaches them all, and is not usable. */

  /* A live remainder's event, to that of the mapping that it is left of. */
  GHashTable *origins;
  uint64_t split_origin; /* For the remainders that follow. */
} Markers;

static void *find_markers(void *all, const Process *process, const Live *live G_GNUC_UNUSED) {
  return (Markers *)all + process->upid;
}

static void on_marker(void *state, const Process *process, const Live *live G_GNUC_UNUSED,
                      size_t index) {
  ((Markers *)state)->at[index] = lifetime_marker(process->position);
}

uint64_t lifetime_unreached(const Analysis *analysis, const Process *process,
                            const Moment *moment) {
  if (moment->kind != MOMENT_TIME) return 0;
  bool is_earlier = moment->value < analysis_elapsed(analysis, process->image->header.start_time);
  return lifetime_marker(is_earlier ? 0 : process->position);
}

static void settle(Markers *markers, const Analysis *analysis, const Process *process) {
  const LifetimeQuery *query = markers->query;
  bool reached = process->selected;
  bool ascending = true;
  for (size_t i = 0; query->rule && i < query->rule->markers; i++) {
    if (!markers->at[i]) markers->at[i] = lifetime_unreached(analysis, process, &query->markers[i]);
    reached &= markers->at[i] != 0;
    ascending &= i == 0 || markers->at[i - 1] <= markers->at[i];
  }
  markers->usable = reached && ascending;
  markers->out_of_order = reached && !ascending;
}

static uint64_t origin_of(const Markers *markers, const Block *block) {
  if (!(block->flags & BLOCK_REMAINDER)) return block->event;
  return GPOINTER_TO_SIZE(g_hash_table_lookup(markers->origins, GSIZE_TO_POINTER(block->event)));
}

static void on_any_allocate(void *state, const Process *process G_GNUC_UNUSED, const Block *block) {
  const Markers *markers = state;
  if (block->flags & BLOCK_REMAINDER)
    g_hash_table_insert(markers->origins, GSIZE_TO_POINTER(block->event),
                        GSIZE_TO_POINTER(markers->split_origin));
}

static void on_any_release(void *state, const Process *process G_GNUC_UNUSED, const Block *block,
                           const Release *release) {
  Markers *markers = state;
  if (release->kind == RELEASE_SPLIT) markers->split_origin = origin_of(markers, block);
  if (block->flags & BLOCK_REMAINDER)
    g_hash_table_remove(markers->origins, GSIZE_TO_POINTER(block->event));
}

static void visit(const Markers *markers, const Process *process, const Block *block,
                  const Release *release) {
  const LifetimeRule *rule = markers->query->rule;
  uint64_t freed = release ? lifetime_event(release->event) : NEVER_FREED;
  uint64_t allocated = lifetime_event(origin_of(markers, block));
  int sign = rule ? lifetime_match(rule, allocated, freed, markers->at) : 1;
  if (sign && markers->usable)
    markers->visitor->block(markers->visitor->self, process, block, release, sign);
}

static void *on_begin(void *all, const Process *process, const Live *live) {
  Markers *markers = find_markers(all, process, live);
  markers->origins = g_hash_table_new(NULL, NULL);
  markers->visitor->begin(markers->visitor->self, process);
  return markers;
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release) {
  visit(state, process, block, release);
}

static void on_end(void *state, const Process *process, const Live *live) {
  const Markers *markers = state;
  LiveIterator blocks = live_blocks(live, LIVE_SELECTED);
  for (const Block *block; (block = live_next(&blocks));) visit(markers, process, block, NULL);
  markers->visitor->end(markers->visitor->self, process);
  g_hash_table_unref(markers->origins);
}

bool lifetime_visit(Analysis *analysis, const LifetimeQuery *query, const LifetimeVisitor *visitor,
                    GError **error) {
  g_autofree Markers *all = g_new0(Markers, analysis->processes->len);
  Observer finder = {
      .self = all, .begin = find_markers, .moments = query->markers, .moment = on_marker};
  finder.moment_count = query->rule ? query->rule->markers : 0;
  if (query->rule && !replay(analysis, &finder, 1, error)) return false;

  bool any = false;
  size_t left_out = 0;
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    all[upid].query = query;
    all[upid].visitor = visitor;
    settle(&all[upid], analysis, analysis_process(analysis, upid));
    any |= all[upid].usable;
    left_out += all[upid].out_of_order;
  }
  if (!any) return fail(error, "no process reaches the moments in the order A, B, C, D");
  if (left_out)
    warnings_add(analysis->warnings, "The moments come in another order in %s, left out here.",
                 format_plural(left_out, "process").text);
  /* In this order, a remainder is visited before its origin is forgotten. */
  Observer observers[] = {{.self = all, .begin = on_begin, .release = on_release, .end = on_end},
                          {.self = all,
                           .unfiltered = true,
                           .begin = find_markers,
                           .allocate = on_any_allocate,
                           .release = on_any_release}};
  return replay(analysis, observers, G_N_ELEMENTS(observers), error);
}
