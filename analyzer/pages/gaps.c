#include "pages/gaps.h"

enum { MOST_POINTS = 512, FIRST_SPAN_NS = 1000000 };

/* ---- One point ------------------------------------------------------------------------------- */

PendingGap gap_now(const Pages *pages, const ProcessState *state) {
  const Figures *figures = &state->figures;
  return (PendingGap){.point = {.time = figures->now.time,
                                .until = figures->now.time,
                                .point = figures->now,
                                .budget.outside_bytes = pages->outside_bytes},
                      .candidates = candidates_now(pages->tally, state),
                      .before = figures->rss,
                      .live_bytes = figures_live_bytes(figures, ON_MALLOC),
                      .peak_resident_bytes = figures->peak_resident_bytes};
}

static const RssSample *nearer_sample(const PendingGap *pending, const RssSample *after) {
  uint64_t position = pending->point.point.position;
  const RssSample *before = &pending->before;
  bool earlier = before->resident_bytes && position - before->position < after->position - position;
  return earlier ? before : after;
}

/* RSS follows the live bytes from the nearer sample, but stays between the two samples, or below
 * a peak that the kernel saw between them. */
static uint64_t resident_between(const PendingGap *pending, const Figures *sampled) {
  const RssSample *after = &sampled->rss;
  const RssSample *nearer = nearer_sample(pending, after);
  uint64_t lowest = MIN(pending->before.resident_bytes ?: UINT64_MAX, after->resident_bytes);
  uint64_t highest = MAX(pending->before.resident_bytes, after->resident_bytes);
  if (sampled->peak_resident_bytes > pending->peak_resident_bytes)
    highest = MAX(highest, sampled->peak_resident_bytes);
  uint64_t guess = excess(nearer->resident_bytes + pending->live_bytes, nearer->malloc_bytes);
  return CLAMP(guess, lowest, highest);
}

GapPoint gap_resolve(const PendingGap *pending, const Figures *sampled) {
  GapPoint point = pending->point;
  const RssSample *before = &pending->before;
  point.budget.resident_bytes =
      sampled ? resident_between(pending, sampled) : before->resident_bytes;
  point.budget.file_bytes = (sampled ? nearer_sample(pending, &sampled->rss) : before)->file_bytes;
  point.ledger = estimate_ledger(&pending->candidates, point.budget);
  return point;
}

/* ---- Over time ------------------------------------------------------------------------------- */

static void keep_longer_rest(void *kept, const void *later) {
  if (gap_rest(later) >= gap_rest(kept)) *(GapPoint *)kept = *(const GapPoint *)later;
}

static const SeriesKind gap_series = {sizeof(GapPoint), MOST_POINTS, FIRST_SPAN_NS,
                                      keep_longer_rest};

Gaps *gaps_new(void) {
  Gaps *gaps = g_new0(Gaps, 1);
  gaps->timeline = series_new(&gap_series, 0);
  gaps->at_scans = g_array_new(false, true, sizeof(GapPoint));
  return gaps;
}

void gaps_free(Gaps *gaps) {
  series_clear(&gaps->timeline);
  g_array_unref(gaps->at_scans);
  g_free(gaps);
}

/* Of equal RSS, a healthy heap is best seen full. One whose gap cannot be known is best seen where
 * live blocks explain least. */
static uint64_t height_of(const Ledger *ledger) {
  return ledger->resident_bytes + ledger->rows[ledger->blind ? LEDGER_UNEXPLAINED : LEDGER_LIVE];
}

static void keep(Gaps *gaps, const GapPoint *point) {
  if (!point->ledger.resident_bytes) return;
  series_append(&gaps->timeline, point);
  bool is_higher = height_of(&point->ledger) > height_of(&gaps->highest.ledger);
  if (is_higher && !gaps->exit_scan) gaps->highest = *point;
}

static void resolve_pending(Gaps *gaps, const Figures *sampled) {
  if (!gaps->is_pending) return;
  GapPoint point = gap_resolve(&gaps->pending, sampled);
  gaps->is_pending = false;
  keep(gaps, &point);
}

/* For a point whose sample, if it has one, has come already. */
static GapPoint point_now(const Pages *pages, const ProcessState *state) {
  PendingGap now = gap_now(pages, state);
  return gap_resolve(&now, NULL);
}

static void note_time(Gaps *gaps, const Pages *pages, const ProcessState *state, uint64_t time) {
  if (time < gaps->due) return;
  resolve_pending(gaps, NULL);
  gaps->pending = gap_now(pages, state);
  gaps->pending.point.until = time;
  gaps->is_pending = true;
  gaps->due = time + gaps->timeline.span;
}

static void note_trim(Gaps *gaps, const Pages *pages, const ProcessState *state) {
  resolve_pending(gaps, NULL);
  GapPoint point = point_now(pages, state);
  point.point.step--; /* To the record before the trim's own. */
  if (ledger_gap(&point.ledger) <= ledger_gap(&gaps->before_trim.ledger)) return;
  gaps->before_trim = point;
  keep(gaps, &point);
}

void gaps_note(Gaps *gaps, const Pages *pages, const ProcessState *state, const Note *note) {
  if (note->kind == NOTE_TIME) note_time(gaps, pages, state, note->time);
  if (note->kind == NOTE_RSS) resolve_pending(gaps, &state->figures);
  if (note->kind == NOTE_TRIM) note_trim(gaps, pages, state);
}

void gaps_end(Gaps *gaps, const Pages *pages, const ProcessState *state) {
  resolve_pending(gaps, NULL);
  GapPoint end = point_now(pages, state);
  keep(gaps, &end);
  if (gaps->exit_scan) return;
  gaps->end = end;
  gaps->points_to_end = gaps->timeline.rows->len;
}

void gaps_scan(Gaps *gaps, const Pages *pages, const ProcessState *state, const Scan *scan) {
  g_array_set_size(gaps->at_scans, scan->number - 1);
  GapPoint point = point_now(pages, state);
  g_array_append_val(gaps->at_scans, point);
  if (!scan_ends_program(state->process, scan->info)) return;
  gaps_end(gaps, pages, state);
  if (!gaps->exit_scan) gaps->exit_scan = scan->number;
}

static DEFINE_SHAPE(ledger_shape, Ledger, 160, SAVED(resident_bytes), SAVED(overclaimed_bytes),
                    SAVED(measured), SAVED(glibc), SAVED(blind), SAVED(unknown_layout),
                    SAVED(no_blocks), SAVED(live_bytes), SAVED(untouched_bytes),
                    SAVED(swapped_bytes), SAVED(rows[LEDGER_LIVE]), SAVED(rows[LEDGER_OVERHEAD]),
                    SAVED(rows[LEDGER_PINNED]), SAVED(rows[LEDGER_TRIMMABLE]),
                    SAVED(rows[LEDGER_KEPT]), SAVED(rows[LEDGER_UNSPLIT]),
                    SAVED(rows[LEDGER_MAPPINGS]), SAVED(rows[LEDGER_GO_HEAP]),
                    SAVED(rows[LEDGER_STACKS]), SAVED(rows[LEDGER_GLOBALS]),
                    SAVED(rows[LEDGER_FILES]), SAVED(rows[LEDGER_RECORDER]),
                    SAVED(rows[LEDGER_UNEXPLAINED]), SAVED(rows[LEDGER_PYMALLOC]));

static DEFINE_SHAPE(point_of_gap_shape, GapPoint, 72 + sizeof(Ledger), SAVED(time), SAVED(until),
                    SAVED_AS(point, point_shape), SAVED(budget.resident_bytes),
                    SAVED(budget.file_bytes), SAVED(budget.outside_bytes),
                    SAVED_AS(ledger, ledger_shape));

static DEFINE_SHAPE(candidates_shape, CandidatePages, 112, SAVED(go_bytes),
                    SAVED(occupied_unproven), SAVED(free_unproven), SAVED(requested),
                    SAVED(footprint), SAVED(glibc), SAVED(blind), SAVED(bytes[PAGES_OCCUPIED]),
                    SAVED(bytes[PAGES_TRIMMABLE]), SAVED(bytes[PAGES_KEPT]),
                    SAVED(bytes[PAGES_DIRECT]), SAVED(bytes[PAGES_MAPPINGS]),
                    SAVED(bytes[PAGES_DOUBTFUL_TRIMMABLE]), SAVED(bytes[PAGES_DOUBTFUL_KEPT]),
                    SAVED(bytes[PAGES_PYMALLOC]));

static DEFINE_SHAPE(pending_shape, PendingGap, 48 + sizeof(GapPoint) + sizeof(CandidatePages),
                    SAVED_AS(point, point_of_gap_shape), SAVED_AS(candidates, candidates_shape),
                    SAVED_AS(before, rss_sample_shape), SAVED(live_bytes),
                    SAVED(peak_resident_bytes));

static DEFINE_SHAPE(gaps_shape, Gaps,
                    32 + sizeof(Series) + 3 * sizeof(GapPoint) + sizeof(PendingGap),
                    SAVED_AS(highest, point_of_gap_shape),
                    SAVED_AS(before_trim, point_of_gap_shape), SAVED_AS(end, point_of_gap_shape),
                    SAVED(exit_scan), SAVED(points_to_end), SAVED(due), SAVED(is_pending),
                    SAVED_AS(pending, pending_shape));

void gaps_archive(Gaps *gaps, Archive *archive) {
  series_archive(&gaps->timeline, point_of_gap_shape(), archive);
  archive_shaped_array(archive, gaps->at_scans, point_of_gap_shape());
  archive_shaped(archive, gaps, gaps_shape());
  archive_require(archive, gaps->exit_scan <= gaps->at_scans->len);
}
