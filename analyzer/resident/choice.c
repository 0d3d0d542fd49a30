#include "resident/choice.h"

#include "base/order.h"
#include "resident/lasting_gap.h"

/* One frame of the runtime's may be strdup's, on behalf of the program. */
enum { RUNTIME_OWN_FRAMES = 2 };

/* What a gap counts for, beside one that lasts. */
static const double snapshot_weight = 2;
static const double fleeting_weight = 0.1;
/* A gap below this share of the highest RSS is no reason to look away from that. */
static const double least_share_of_highest = 0.02;
/* Nor are gaps that add up to less than this share of the largest process a reason to look at
 * another. */
static const double least_share_of_largest = 0.1;
/* Figures within this share of each other tell the same story. */
static const double nearly = 0.9;

static void settle_on(Choice *choice, ChoiceReason reason, const GapPoint *point, unsigned scan) {
  choice->reason = reason;
  choice->point = *point;
  choice->scan = scan;
  choice->has_snapshot =
      scan && !scan_ends_program(choice->process, process_scan(choice->process, scan).info);
}

/* ---- The heaviest gap ------------------------------------------------------------------------ */

static double gap_that_matters(const Gaps *gaps, const GapPoint *point) {
  uint64_t gap = point ? ledger_gap(&point->ledger) : 0;
  double least = least_share_of_highest * (double)gaps->highest.ledger.resident_bytes;
  return gap && ledger_matters(&point->ledger, gap) && (double)gap >= least ? (double)gap : 0;
}

static bool ends_at_its_highest(const Gaps *gaps) {
  const Ledger *highest = &gaps->highest.ledger;
  const GapPoint *end = &gaps->end;
  double slack = (1 - nearly) * (double)highest->resident_bytes;
  return (double)excess(highest->resident_bytes, end->ledger.resident_bytes) <= slack &&
         (double)excess(highest->live_bytes, end->ledger.live_bytes) <= slack;
}

static bool is_runtimes_own(const Code *code, StackId stack) {
  StackWalk walk = stack_walk(code->stacks, stack);
  FrameId frame = 0;
  for (int i = 0; i < RUNTIME_OWN_FRAMES && stack_next(&walk, &frame); i++) {
    const Module *module = code_frame(code, frame)->module;
    if (!module || !module->runtime) return false;
  }
  return true;
}

/* The position up to which the heap was still far smaller than `bytes`. */
static uint64_t end_of_start_up(const GArray *timeline, double bytes) {
  uint64_t position = 0;
  for (guint i = 0; i < timeline->len; i++) {
    const GapPoint *point = &g_array_index(timeline, GapPoint, i);
    if ((double)point->ledger.live_bytes > (1 - nearly) * bytes) break;
    position = point->point.position;
  }
  return position;
}

/* Whether no block is left that could pin the gap, but such as stdio's buffers. */
static bool has_cleaned_up(Analysis *analysis, const Process *process, const GArray *timeline,
                           Point end, double gap) {
  uint64_t started = end_of_start_up(timeline, gap);
  const ProcessState *state = index_seek(analysis, process, end);
  LiveIterator blocks = live_blocks(state->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    bool late = block->event > started || live_is_inherited(state->live, block);
    if (block->heap == HEAP_MALLOC && late &&
        !is_runtimes_own(analysis->code, state_bin(state, block)->stack))
      return false;
  }
  return true;
}

typedef struct {
  ChoiceReason reason;
  const GapPoint *point;
  double weight;
  unsigned scan;
} Candidate;

/* Of two that weigh about the same, the one that was considered first stays. */
static bool outweighs(Candidate next, Candidate best) { return nearly * next.weight > best.weight; }

static void consider(Candidate *best, Candidate next) {
  if (outweighs(next, *best)) *best = next;
}

/* While none has any weight, the last stands. */
static void consider_snapshots(Candidate *best, const Process *process, const Gaps *gaps) {
  guint count = MIN(gaps->at_scans->len, process->image->scans->len);
  for (unsigned number = 1; number <= count && number != gaps->exit_scan; number++) {
    const GapPoint *point = gap_at(gaps->at_scans, number - 1);
    if (point->point.scans != number || !process_keeps_scan(process, number)) continue;
    uint64_t gap = ledger_gap(&point->ledger);
    Candidate next = {CHOSEN_SNAPSHOT, point,
                      ledger_matters(&point->ledger, gap) ? snapshot_weight * (double)gap : 0,
                      number};
    if (best->weight == 0 || outweighs(next, *best)) *best = next;
  }
}

static void consider_the_run(Candidate *best, const Gaps *gaps, const GArray *timeline) {
  Candidate lasting = {.reason = CHOSEN_LASTING_GAP};
  lasting.point = timeline_lasting_gap(timeline, &lasting.weight);
  consider(best, (Candidate){CHOSEN_BEFORE_TRIM, &gaps->before_trim,
                             .weight = gap_that_matters(gaps, &gaps->before_trim)});
  if (gap_that_matters(gaps, lasting.point)) consider(best, lasting);
  consider(best, (Candidate){CHOSEN_HIGHEST_RSS, &gaps->highest,
                             .weight = fleeting_weight * gap_that_matters(gaps, &gaps->highest)});
}

/* The end has a scan, so it stands in for an estimate that is like it. */
static bool is_like_the_end(Candidate best, const Gaps *gaps) {
  if (best.reason == CHOSEN_HIGHEST_RSS) return ends_at_its_highest(gaps);
  return best.reason != CHOSEN_SNAPSHOT && gaps_are_alike(best.point, &gaps->end);
}

static void choose_by_itself(Analysis *analysis, const Gaps *gaps, Choice *choice) {
  const Process *process = choice->process;
  g_autoptr(GArray) timeline = g_array_copy(choice->timeline);
  g_array_set_size(timeline, MIN(timeline->len, gaps->points_to_end));
  Candidate best = {CHOSEN_HIGHEST_RSS, .point = &gaps->highest};
  consider_snapshots(&best, process, gaps);
  bool has_snapshot = best.scan;
  consider_the_run(&best, gaps, timeline);

  bool exits = process_has_wound_down(process);
  double gap = gap_that_matters(gaps, &gaps->end);
  Candidate end = {CHOSEN_LATE_GAP, &gaps->end, exits ? fleeting_weight * gap : gap,
                   gaps->exit_scan};
  if (is_like_the_end(best, gaps)) {
    best = end;
    best.reason = CHOSEN_END;
  } else if (outweighs(end, best) &&
             !(exits && has_cleaned_up(analysis, process, timeline, gaps->end.point, gap))) {
    best = end;
  }
  settle_on(choice, best.reason, best.point, best.scan);
  choice->has_snapshot = has_snapshot;
}

/* ---- Where the user says --------------------------------------------------------------------- */

typedef struct {
  PendingGap pending;
  GapPoint point;
  bool done;
} AskedGap;

static void await_sample(void *self, const ProcessState *state, const Note *note) {
  AskedGap *asked = self;
  if (asked->done || (note->kind != NOTE_RSS && note->kind != NOTE_TRIM)) return;
  asked->point = gap_resolve(&asked->pending, note->kind == NOTE_RSS ? &state->figures : NULL);
  asked->done = true;
}

static void choose_as_asked(Analysis *analysis, const Gaps *gaps, const Moment *at, Point point,
                            Choice *choice) {
  const ProcessState *state = index_visit(analysis, choice->process, point);
  AskedGap asked = {.pending = gap_now(index_pages(analysis), state)};
  asked.point = gap_resolve(&asked.pending, NULL);
  if (!point_precedes(point, process_detail_start(choice->process)))
    index_play_until(analysis, &asked.done, (Observer){&asked, .note = await_sample});
  settle_on(choice, CHOSEN_BY_USER, &asked.point,
            at->kind == MOMENT_SNAPSHOT ? point.scans
            : at->kind == MOMENT_END    ? gaps->exit_scan
                                        : 0);
}

/* ---- The whole ------------------------------------------------------------------------------- */

static char *describe(const Analysis *analysis, const Moment *at, const Choice *choice) {
  static const char *const reasons[] = {[CHOSEN_LASTING_GAP] = "when the gap mattered most",
                                        [CHOSEN_BEFORE_TRIM] = "just before a malloc_trim",
                                        [CHOSEN_HIGHEST_RSS] = "when RSS was highest"};
  bool is_end = at ? at->kind == MOMENT_END
                   : choice->reason == CHOSEN_END || choice->reason == CHOSEN_LATE_GAP;
  if (is_end && choice->scan &&
      process_scan(choice->process, choice->scan).info->trigger == SCAN_AT_PYTHON_END)
    return g_strdup("as Python shut down");
  if (at) {
    g_autofree char *asked = moment_describe(at);
    return g_strconcat("at ", asked, NULL);
  }
  if (choice->reason == CHOSEN_SNAPSHOT) return g_strdup_printf("at snapshot %u", choice->scan);
  if (is_end) return g_strdup("at the end");
  return g_strdup_printf("at %s (%s)",
                         format_duration(analysis_elapsed(analysis, choice->point.time)).text,
                         reasons[choice->reason]);
}

static bool can_reach(const Choice *choice, const GapPoint *point) {
  return process_can_reach(choice->process, point->point);
}

/* The best of the moments that are left. It changes `gaps`. */
static Choice *choose_stand_in(Analysis *analysis, Gaps *gaps, const Choice *folded) {
  g_autoptr(GArray) left = g_array_new(false, false, sizeof(GapPoint));
  Choice *choice = g_new(Choice, 1);
  *choice = (Choice){folded->process, .timeline = left};
  GapPoint highest = gaps->end;
  for (guint i = 0; i < MIN(folded->timeline->len, gaps->points_to_end); i++) {
    const GapPoint *point = gap_at(folded->timeline, i);
    if (!can_reach(choice, point)) continue;
    g_array_append_vals(left, point, 1);
    if (point->ledger.resident_bytes > highest.ledger.resident_bytes) highest = *point;
  }
  if (!can_reach(choice, &gaps->highest)) gaps->highest = highest;
  if (!can_reach(choice, &gaps->before_trim)) gaps->before_trim = (GapPoint){0};
  choose_by_itself(analysis, gaps, choice);
  choice->timeline = g_array_ref(folded->timeline);
  choice->words = describe(analysis, NULL, choice);
  return choice;
}

static Choice *choose_for(Analysis *analysis, const Moment *at, const Arrival *arrival) {
  g_autoptr(Gaps) gaps = index_gaps(analysis, arrival->process);
  Choice *choice = g_new(Choice, 1);
  *choice = (Choice){arrival->process, .timeline = g_array_ref(gaps->timeline.rows)};
  if (!can_reach(choice, &gaps->end)) gaps->end.point = arrival->process->figures.now;
  if (!process_keeps_scan(arrival->process, gaps->exit_scan)) gaps->exit_scan = 0;
  if (at)
    choose_as_asked(analysis, gaps, at, arrival->point, choice);
  else
    choose_by_itself(analysis, gaps, choice);
  choice->words = describe(analysis, at, choice);
  if (!at && !can_reach(choice, &choice->point))
    choice->stand_in = choose_stand_in(analysis, gaps, choice);
  return choice;
}

/* NOLINTNEXTLINE(misc-no-recursion): a stand-in has none of its own. */
static void free_choice(void *data) {
  Choice *choice = data;
  if (choice->stand_in) free_choice(choice->stand_in);
  g_array_unref(choice->timeline);
  g_free(choice->words);
  g_free(choice);
}

static bool is_short_lived(const Process *process) {
  return process_has_wound_down(process) && process_duration(process) < NS_PER_SECOND;
}

static bool only_execs(const Choice *choice) {
  const Process *process = choice->process;
  return process->origin == ORIGIN_FORK && process->image->end.how == ENDING_EXEC &&
         is_short_lived(process) && !choice->has_snapshot;
}

/* What a step of a script held for a moment is no reason to look away from the largest process. */
static uint64_t gap_of_its_own(const Choice *choice) {
  const Ledger *ledger = &choice->point.ledger;
  if (choice->only_execs || (choice->reason == CHOSEN_LATE_GAP && is_short_lived(choice->process)))
    return 0;
  return ledger_matters(ledger, ledger_gap(ledger)) ? ledger_gap(ledger) : 0;
}

static bool lives_at(const Process *process, uint64_t time) {
  return process_start(process).time <= time &&
         (time <= process->figures.now.time || process_is_running(process));
}

/* Many small workers waste as much as one large one, but the steps of a build take turns. */
static bool adds_up_to(uint64_t least, const GPtrArray *small, uint64_t time) {
  uint64_t sum = 0;
  for (guint i = 0; i < small->len && sum < least; i++) {
    const Choice *choice = small->pdata[i];
    if (lives_at(choice->process, time)) sum += gap_of_its_own(choice);
  }
  return sum >= least;
}

static void find_notable_gaps(GPtrArray *choices, uint64_t highest_peak) {
  uint64_t least = (uint64_t)(least_share_of_largest * (double)highest_peak);
  g_autoptr(GPtrArray) small = g_ptr_array_new();
  for (guint i = 0; i < choices->len; i++) {
    Choice *choice = choices->pdata[i];
    choice->only_execs = only_execs(choice);
    choice->notable_gap = gap_of_its_own(choice);
    if (choice->notable_gap && choice->notable_gap < least) g_ptr_array_add(small, choice);
  }
  for (guint i = 0; i < small->len; i++) {
    Choice *choice = small->pdata[i];
    if (!adds_up_to(least, small, choice->point.point.time)) choice->notable_gap = 0;
  }
}

static int more_urgent_first(const void *left, const void *right) {
  const Choice *a = *(Choice *const *)left, *b = *(Choice *const *)right;
  return ORDER_OF(a->only_execs, b->only_execs) ?: ORDER_OF(b->has_snapshot, a->has_snapshot) ?: ORDER_OF(b->notable_gap, a->notable_gap) ?: process_compare_rank(a->process, b->process);
}

GPtrArray *choices_make(Analysis *analysis, const Moment *at, GError **error) {
  g_autoptr(GArray) arrivals = index_arrivals(analysis, at ?: &(Moment){.kind = MOMENT_END}, error);
  if (!arrivals) return NULL;
  GPtrArray *choices = g_ptr_array_new_with_free_func(free_choice);
  FOR_EACH_ARRIVAL(arrival, arrivals) g_ptr_array_add(choices, choose_for(analysis, at, arrival));
  g_autoptr(GPtrArray) ranked = analysis_ranked(analysis);
  find_notable_gaps(choices, ((const Process *)ranked->pdata[0])->figures.peak_resident_bytes);
  g_ptr_array_sort(choices, more_urgent_first);
  return choices;
}

const Choice *choices_largest(const GPtrArray *choices) {
  const Choice *largest = choices->pdata[0];
  for (guint i = 1; i < choices->len; i++) {
    const Choice *choice = choices->pdata[i];
    if (!choice->only_execs && process_compare_rank(choice->process, largest->process) < 0)
      largest = choice;
  }
  return largest;
}
