#include "top/lifetime_query.h"

#include "base/error.h"

typedef struct {
  Point points[LIFETIME_MAX_MARKERS];
  unsigned reached; /* How many of them. */
} Markers;

typedef struct {
  const LifetimeRule *rule;
  const LifetimeVisitor *visitor;
  uint64_t markers[LIFETIME_MAX_MARKERS];
  Vector origins;        /* By slot: the event of the mapping that a remainder is left of, or 0. */
  uint64_t split_origin; /* For the remainders that follow. */
} Lifetimes;

bool lifetime_locate(Analysis *analysis, const Process *process, const Moment *moment,
                     Point *point) {
  if (index_locate(analysis, process, moment, point)) return true;
  bool is_earlier = moment->value < analysis_elapsed(analysis, process_start(process).time);
  *point = is_earlier ? process_start(process) : process->figures.now;
  return moment->kind == MOMENT_TIME;
}

/* A remainder that was there when the replay began is older than every marker in any case. */
static uint64_t origin_of(Lifetimes *lifetimes, const ProcessState *state, const Block *block) {
  if (!(block->flags & BLOCK_REMAINDER) || block_was_found(block)) return block->event;
  return *VECTOR_AT(&lifetimes->origins, uint64_t, live_slot(state->live, block)) ?: block->event;
}

static void note_remainder(void *self, const ProcessState *state, const Block *block,
                           LabelId label G_GNUC_UNUSED) {
  Lifetimes *lifetimes = self;
  if (block->flags & BLOCK_REMAINDER)
    *VECTOR_AT(&lifetimes->origins, uint64_t, live_slot(state->live, block)) =
        lifetimes->split_origin;
}

static void note_split(void *self, const ProcessState *state, const Block *block,
                       const Release *release) {
  if (release->kind == RELEASE_SPLIT)
    ((Lifetimes *)self)->split_origin = origin_of(self, state, block);
}

static void visit(void *self, const ProcessState *state, const Block *block,
                  const Release *release) {
  Lifetimes *lifetimes = self;
  uint64_t freed = release ? lifetime_event(state->figures.now.position) : NEVER_FREED;
  uint64_t allocated = lifetime_event(origin_of(lifetimes, state, block));
  int sign =
      lifetimes->rule ? lifetime_match(lifetimes->rule, allocated, freed, lifetimes->markers) : 1;
  if (sign) lifetimes->visitor->block(lifetimes->visitor->self, state, block, release, sign);
}

/* Replays only the stretch in which the rule's verdicts are decided. A mapping that is later split
 * counts once for each piece, so for those it goes on. */
static void visit_process(Analysis *analysis, const Process *process, const Markers *markers,
                          Lifetimes lifetimes) {
  const LifetimeRule *rule = lifetimes.rule;
  bool only_blocks = filter_heap_kind(analysis->filter) != ON_MMAP &&
                     filter_grain(analysis->filter) != GRAIN_BLOCK;
  Point from =
      rule && !lifetime_looks_before_markers(rule) ? markers->points[0] : process_start(process);
  Point to = rule && only_blocks && !lifetimes.visitor->needs_releases &&
                     !lifetime_looks_after_markers(rule)
                 ? markers->points[rule->markers - 1]
                 : process->figures.now;
  for (unsigned i = 0; i < markers->reached; i++)
    lifetimes.markers[i] = lifetime_marker(markers->points[i].position);
  if (point_precedes(to, from)) to = from;

  const ProcessState *state = index_seek(analysis, process, from);
  Observer observers[] = {{&lifetimes, .filtered = true, .release = visit},
                          {&lifetimes, .allocate = note_remainder, .release = note_split}};
  index_play(analysis, to, observers, only_blocks ? 1 : G_N_ELEMENTS(observers));
  LiveIterator blocks = live_blocks(state->live, LIVE_OWN);
  for (const Block *block; (block = state_next_selected(state, &blocks));)
    visit(&lifetimes, state, block, NULL);
  if (lifetimes.visitor->end) lifetimes.visitor->end(lifetimes.visitor->self, process);
  vector_clear(&lifetimes.origins);
}

static bool is_ascending(const Markers *markers) {
  for (unsigned i = 1; i < markers->reached; i++)
    if (markers->points[i - 1].position > markers->points[i].position) return false;
  return true;
}

bool lifetime_visit(Analysis *analysis, const LifetimeQuery *query, const LifetimeVisitor *visitor,
                    GError **error) {
  unsigned count = query->rule ? query->rule->markers : 0;
  index_update(analysis, NULL);
  for (unsigned i = 0; i < count; i++) {
    g_autoptr(GArray) arrivals = index_arrivals(analysis, &query->markers[i], error);
    if (!arrivals) return false;
  }

  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  size_t visited = 0, left_out = 0;
  for (guint i = 0; i < processes->len; i++) {
    Markers markers = {0};
    while (markers.reached < count &&
           lifetime_locate(analysis, processes->pdata[i], &query->markers[markers.reached],
                           &markers.points[markers.reached]))
      markers.reached++;
    if (markers.reached < count) continue;
    bool ascending = is_ascending(&markers);
    if (ascending)
      visit_process(analysis, processes->pdata[i], &markers,
                    (Lifetimes){query->rule, .visitor = visitor});
    visited += ascending;
    left_out += !ascending;
  }
  if (!visited) return fail(error, "no process reaches the moments in the order A, B, C, D");
  if (left_out)
    warnings_add(analysis->warnings, "The moments come in another order in %s, left out here.",
                 format_plural(left_out, "process").text);
  return true;
}
