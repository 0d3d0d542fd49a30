#include "resident/survey.h"

#include "pages/capture.h"
#include "resident/census.h"

enum { FIRST_STEP_NS = 1000000 };

/* One frame of the runtime's may be strdup's, on behalf of the program. */
enum { RUNTIME_OWN_FRAMES = 2 };

/* A gap that opens only at the end counts for this much of one that lasts. */
static const double late_gap_weight = 0.1;
/* A gap below this share of the highest RSS is no reason to look away from that. */
static const double least_share_of_highest = 0.02;
/* Nor is one below this share of the largest process a reason to look at another. */
static const double least_share_of_largest = 0.1;
/* Figures within this share of each other tell the same story. */
static const double nearly = 0.9;

typedef struct Follower Follower;

struct Survey {
  const Analysis *analysis;
  SurveyOptions options;
  GHashTable *results; /* From Process * to ProcessSurvey * */
  Follower *current;
  uint64_t highest_peak; /* Of the processes that have ended. */
};

struct Follower {
  Survey *survey;
  Follower *outer;
  ProcessSurvey *result;
  PageTally *tally;
  const Live *live;
  Budget budget; /* As of the last sample. */
  uint64_t step, due;
  Capture regular, asked;
  GapPoint highest, before_trim;
  uint64_t snapshot_gap; /* The estimate for the one that is chosen so far. */
};

static void free_result(void *result) {
  g_array_unref(((ProcessSurvey *)result)->timeline);
  g_free(result);
}

Survey *survey_new(const Analysis *analysis, const SurveyOptions *options) {
  Survey *survey = g_new0(Survey, 1);
  survey->analysis = analysis;
  survey->options = *options;
  survey->results = g_hash_table_new_full(NULL, NULL, NULL, free_result);
  return survey;
}

void survey_free(Survey *survey) {
  if (!survey) return;
  g_hash_table_unref(survey->results);
  g_free(survey);
}

/* ---- Points --------------------------------------------------------------------------------- */

static Capture capture(Follower *follower) {
  return capture_now(follower->tally, follower->result->process, follower->budget.outside_bytes);
}

/* Of equal RSS, a healthy heap is best seen full. One whose gap cannot be known is best seen where
 * live blocks explain least. */
static uint64_t height_of(const Ledger *ledger) {
  return ledger->resident_bytes + ledger->rows[ledger->blind ? LEDGER_UNEXPLAINED : LEDGER_LIVE];
}

static void keep(Follower *follower, const GapPoint *point) {
  if (!point->ledger.resident_bytes) return;
  timeline_add(follower->result->timeline, point, &follower->step);
  if (height_of(&point->ledger) > height_of(&follower->highest.ledger)) follower->highest = *point;
}

static void resolve_regular(Follower *follower, bool sampled) {
  if (!follower->regular.pending) return;
  GapPoint point = capture_resolve(&follower->regular, follower->result->process, sampled);
  keep(follower, &point);
}

static void resolve_all(Follower *follower, bool sampled) {
  resolve_regular(follower, sampled);
  if (follower->asked.pending)
    follower->result->point = capture_resolve(&follower->asked, follower->result->process, sampled);
}

/* For a moment whose sample, if it has one, has come already. */
static GapPoint point_now(Follower *follower) {
  Capture now = capture(follower);
  return capture_resolve(&now, follower->result->process, false);
}

static void note_time(Follower *follower, uint64_t time) {
  if (time < follower->due) return;
  resolve_regular(follower, false);
  follower->regular = capture(follower);
  follower->regular.point.until = time;
  follower->due = time + follower->step;
}

static void note_sample(Follower *follower, const Process *process) {
  resolve_all(follower, true);
  Claims claims = claims_now(follower->tally, process);
  follower->budget.resident_bytes = process->rss.resident_bytes;
  follower->budget.file_bytes = process->rss.file_bytes;
  budget_learn(&follower->budget, &claims);
}

static void note_trim(Follower *follower) {
  resolve_all(follower, false);
  GapPoint point = point_now(follower);
  if (ledger_gap(&point.ledger) > ledger_gap(&follower->before_trim.ledger)) {
    follower->before_trim = point;
    keep(follower, &point);
  }
  page_tally_trim(follower->tally);
}

/* ---- The choice ----------------------------------------------------------------------------- */

static void settle_on(Follower *follower, Choice choice, const GapPoint *point, unsigned scan) {
  ProcessSurvey *result = follower->result;
  *result = (ProcessSurvey){result->process, result->timeline, true, choice, *point, .scan = scan};
}

static double gap_that_matters(const Follower *follower, const GapPoint *point) {
  uint64_t gap = point ? ledger_gap(&point->ledger) : 0;
  double least = least_share_of_highest * (double)follower->highest.ledger.resident_bytes;
  return gap && ledger_matters(&point->ledger, gap) && (double)gap >= least ? (double)gap : 0;
}

static bool ends_at_its_highest(const Follower *follower, const GapPoint *end) {
  const Ledger *highest = &follower->highest.ledger;
  double slack = (1 - nearly) * (double)highest->resident_bytes;
  return (double)excess(highest->resident_bytes, end->ledger.resident_bytes) <= slack &&
         (double)excess(highest->live_bytes, end->ledger.live_bytes) <= slack;
}

static bool is_runtimes_own(const Code *code, StackId stack) {
  FrameId frames[STACK_CAPACITY];
  size_t depth = stack_frames(code->stacks, stack, frames);
  for (size_t i = 0; i < MIN(depth, RUNTIME_OWN_FRAMES); i++) {
    const Module *module = code_frame(code, frames[i])->module;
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
    position = point->position;
  }
  return position;
}

/* Whether no block is left that could pin the gap, but such as stdio's buffers. */
static bool has_cleaned_up(const Follower *follower, double gap) {
  uint64_t started = end_of_start_up(follower->result->timeline, gap);
  LiveIterator blocks = live_blocks(follower->live, LIVE_EVERYTHING);
  for (const Block *block; (block = live_next(&blocks));) {
    bool late = block->event > started || live_is_inherited(follower->live, block);
    if (block->heap == HEAP_MALLOC && late &&
        !is_runtimes_own(follower->survey->analysis->code, block->stack))
      return false;
  }
  return true;
}

/* One that was killed, or runs on, may have been in its last state for any length of time. */
static bool has_wound_down(const Process *process) {
  return process->image->end.how == ENDING_EXIT || process->image->end.how == ENDING_EXEC;
}

/* The end has a scan, so it is preferred to any moment that is like it. */
static void choose_at_end(Follower *follower, const GapPoint *end, unsigned exit_scan) {
  double score;
  const GapPoint *best = timeline_lasting_gap(follower->result->timeline, &score);
  Choice choice = CHOSEN_LASTING_GAP;
  if (!gap_that_matters(follower, best)) score = 0;
  if (gap_that_matters(follower, &follower->before_trim) > nearly * score) {
    best = &follower->before_trim;
    score = gap_that_matters(follower, best);
    choice = CHOSEN_BEFORE_TRIM;
  }
  double late_gap = gap_that_matters(follower, end);
  bool is_like_end = score > 0 ? gaps_are_alike(best, end) : ends_at_its_highest(follower, end);
  bool end_is_worse =
      has_wound_down(follower->result->process)
          ? late_gap_weight * late_gap > score && !has_cleaned_up(follower, late_gap)
          : late_gap > score;
  if (is_like_end || end_is_worse)
    settle_on(follower, is_like_end ? CHOSEN_END : CHOSEN_LATE_GAP, end, exit_scan);
  else if (score > 0)
    settle_on(follower, choice, best, 0);
  else
    settle_on(follower, CHOSEN_HIGHEST_RSS, &follower->highest, 0);
}

static void finish(Follower *follower, unsigned exit_scan) {
  resolve_all(follower, false);
  GapPoint end = point_now(follower);
  keep(follower, &end);
  if (!follower->survey->options.at && !follower->result->reached)
    choose_at_end(follower, &end, exit_scan);
}

static void consider_snapshot(Follower *follower, const Scan *scan) {
  GapPoint point = point_now(follower);
  uint64_t gap = ledger_gap(&point.ledger);
  if (follower->result->reached && nearly * (double)gap <= (double)follower->snapshot_gap) return;
  follower->snapshot_gap = gap;
  settle_on(follower, CHOSEN_SNAPSHOT, &point, scan->number);
}

static bool is_asked_for(const Moment *at, const Process *process, const Scan *scan) {
  if (at->upid && at->upid != process->upid) return false;
  if (at->kind == MOMENT_SNAPSHOT) return at->value == scan->number;
  return at->kind == MOMENT_END && scan->info->trigger == SCAN_AT_EXIT;
}

/* ---- The observer --------------------------------------------------------------------------- */

static void *on_begin(void *self, const Process *process, const Live *live) {
  Survey *survey = self;
  Follower *outer = survey->current;
  ProcessSurvey *result = g_new(ProcessSurvey, 1);
  *result = (ProcessSurvey){process, .timeline = g_array_new(FALSE, FALSE, sizeof(GapPoint))};
  g_hash_table_insert(survey->results, (void *)process, result);
  survey->current = g_new(Follower, 1);
  *survey->current = (Follower){survey, outer,
                                result, page_tally_new(process, outer ? outer->tally : NULL),
                                live,   .step = FIRST_STEP_NS};
  return survey->current;
}

static void on_end(void *state, const Process *process, const Live *live) {
  (void)live;
  Follower *follower = state;
  finish(follower, 0);
  Survey *survey = follower->survey;
  if (process->selected)
    survey->highest_peak = MAX(survey->highest_peak, process->peak_resident_bytes);
  survey->current = follower->outer;
  page_tally_free(follower->tally);
  g_free(follower);
}

static void on_allocate(void *state, const Process *process, const Block *block) {
  (void)process;
  page_tally_add(((Follower *)state)->tally, block);
}

static void on_release_inherited(void *state, const Process *process, const Block *block) {
  (void)process;
  page_tally_remove(((Follower *)state)->tally, block);
}

static void on_release(void *state, const Process *process, const Block *block,
                       const Release *release) {
  (void)release;
  on_release_inherited(state, process, block);
}

static void on_note(void *state, const Process *process, const Note *note) {
  if (note->kind == NOTE_TIME) note_time(state, note->time);
  if (note->kind == NOTE_RSS) note_sample(state, process);
  if (note->kind == NOTE_TRIM) note_trim(state);
}

static void on_scan(void *state, const Process *process, const Live *live, const Scan *scan) {
  Follower *follower = state;
  const Survey *survey = follower->survey;
  ProcessSurvey *result = follower->result;
  if (!process->selected) return;
  if (survey->options.at) {
    if (is_asked_for(survey->options.at, process, scan)) result->scan = scan->number;
  } else if (scan->info->trigger == SCAN_AT_EXIT) {
    finish(follower, scan->number);
  } else {
    consider_snapshot(follower, scan);
  }
  if (result->scan != scan->number) return;
  result->has_snapshot = scan->info->trigger != SCAN_AT_EXIT;
  if (survey->options.measure && process->peak_resident_bytes >= survey->highest_peak)
    census_measure_ledger(process, live, scan, &result->point.ledger);
}

static void on_moment(void *state, const Process *process, const Live *live, size_t index) {
  (void)process, (void)live, (void)index;
  Follower *follower = state;
  follower->asked = capture(follower);
  follower->result->reached = true;
}

Observer survey_observer(Survey *survey) {
  return (Observer){.self = survey,
                    .with_ancestors = true,
                    .unfiltered = true,
                    .begin = on_begin,
                    .end = on_end,
                    .allocate = on_allocate,
                    .release = on_release,
                    .release_inherited = on_release_inherited,
                    .note = on_note,
                    .scan = on_scan,
                    .moments = survey->options.at,
                    .moment_count = survey->options.at != NULL,
                    .moment = on_moment};
}

/* ---- Results -------------------------------------------------------------------------------- */

const ProcessSurvey *survey_of(const Survey *survey, const Process *process) {
  return g_hash_table_lookup(survey->results, process);
}

static uint64_t urgency(const Survey *survey, const ProcessSurvey *subject) {
  if (subject->has_snapshot) return UINT64_MAX;
  const Ledger *ledger = &subject->point.ledger;
  uint64_t gap = ledger_gap(ledger);
  bool stands_out = (double)gap >= least_share_of_largest * (double)survey->highest_peak;
  return stands_out && ledger_matters(ledger, gap) ? gap : 0;
}

static int more_urgent_first(const void *a, const void *b, void *survey) {
  uint64_t first = urgency(survey, *(const ProcessSurvey *const *)a);
  uint64_t second = urgency(survey, *(const ProcessSurvey *const *)b);
  return (first < second) - (first > second);
}

GPtrArray *survey_ranked(const Survey *survey) {
  g_autoptr(GPtrArray) processes = analysis_ranked(survey->analysis);
  GPtrArray *ranked = g_ptr_array_new();
  for (guint i = 0; i < processes->len; i++) {
    const ProcessSurvey *subject = survey_of(survey, processes->pdata[i]);
    if (subject && subject->reached) g_ptr_array_add(ranked, (void *)subject);
  }
  g_ptr_array_sort_with_data(ranked, more_urgent_first, (void *)survey); /* It is stable. */
  return ranked;
}

char *survey_describe_moment(const Survey *survey, const ProcessSurvey *subject) {
  static const char *const reasons[] = {[CHOSEN_LASTING_GAP] = "when the gap mattered most",
                                        [CHOSEN_BEFORE_TRIM] = "just before a malloc_trim",
                                        [CHOSEN_HIGHEST_RSS] = "when RSS was highest"};
  switch (subject->choice) {
  case CHOSEN_BY_USER: {
    g_autofree char *asked = moment_describe(survey->options.at);
    return g_strconcat("at ", asked, NULL);
  }
  case CHOSEN_SNAPSHOT: return g_strdup_printf("at snapshot %u", subject->scan);
  case CHOSEN_END:
  case CHOSEN_LATE_GAP: return g_strdup("at the end");
  default:
    return g_strdup_printf(
        "at %s (%s)", format_duration(analysis_elapsed(survey->analysis, subject->point.time)).text,
        reasons[subject->choice]);
  }
}
