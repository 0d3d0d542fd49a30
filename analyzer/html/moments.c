#include "html/moments.h"

#include "base/text.h"
#include "index/highs.h"

#include <inttypes.h>

enum {
  SLOTS = 128, /* The run is cut into so many, by time. Each keeps one moment of each sort. */
  UNTHINNED_NAMED_MOMENTS = UNTHINNED_MARKS,
  MOST_HIGHS = 128,
  /* A high that is not its window's own takes a replay of about a hundredth of the events. */
  LEAST_REPLAYED_HIGHS = 4,
  REPLAYED_HIGHS_TIMES_EVENTS = 200 * 1000 * 1000,
  NOTABLE_HIGH = 100, /* A high stands out by at least this fraction of the peak. */
};

typedef struct {
  Moment name;
  Point point;
} Candidate;

typedef struct {
  Analysis *analysis;
  const Process *process;
  GArray *chosen; /* Candidate, in order. */
  uint64_t omitted, omitted_highs;
} Picker;

static size_t slot_of(const Picker *picker, Point point) {
  uint64_t width = process_duration(picker->process) / SLOTS + 1;
  return MIN((point.time - process_start(picker->process).time) / width, SLOTS - 1);
}

/* A moment with no name gives way to one that is already there. */
static void pick(Picker *picker, Moment name, Point point) {
  guint place = picker->chosen->len;
  for (; place; place--) {
    Point before = g_array_index(picker->chosen, Candidate, place - 1).point;
    if (name.kind == MOMENT_POSITION && before.position == point.position) return;
    if (!point_precedes(point, before)) break;
  }
  g_array_insert_vals(picker->chosen, place, &(Candidate){name, point}, 1);
}

/* ---- With names ------------------------------------------------------------------------------ */

/* Lets the first moments of one sort through, and thins the rest. */
typedef struct {
  uint64_t seen;
  size_t next_slot;
} Quota;

static void offer(Picker *picker, Quota *quota, Moment name, Point point) {
  if (!process_can_reach(picker->process, point) ||
      (++quota->seen > UNTHINNED_NAMED_MOMENTS && slot_of(picker, point) < quota->next_slot)) {
    picker->omitted++;
    return;
  }
  quota->next_slot = slot_of(picker, point) + 1;
  pick(picker, name, point);
}

static void choose_marks(Picker *picker) {
  g_autoptr(Marks) marks = index_marks(picker->analysis, picker->process);
  Quota first = {0}, repeated = {0}; /* Apart, so that a frequent mark hides no rare one. */
  picker->omitted += marks->count - marks->listed->len;
  for (guint i = 0; i < marks->listed->len; i++) {
    const MarkPoint *mark = &g_array_index(marks->listed, MarkPoint, i);
    offer(picker, mark->number == 1 ? &first : &repeated,
          (Moment){MOMENT_MARK, mark->number, mark->name}, mark->point);
  }
}

static void choose_snapshots(Picker *picker) {
  const Process *process = picker->process;
  Quota quota = {0};
  Point point;
  for (unsigned number = 1; number <= process->image->scans->len; number++)
    if (process_scan(process, number).info->trigger != SCAN_AT_EXIT &&
        index_scan_point(picker->analysis, process, number, &point))
      offer(picker, &quota, (Moment){MOMENT_SNAPSHOT, .value = number}, point);
}

/* ---- With no name ---------------------------------------------------------------------------- */

static void choose_position(Picker *picker, Point point) {
  if (point.position) pick(picker, (Moment){MOMENT_POSITION, .value = point.position}, point);
}

/* In a short run, many windows end within one tick of the clock, where a reader could not tell them
 * apart. So each slot keeps its last end. */
static void choose_from_windows(Picker *picker, const Windows *windows) {
  Point ends[SLOTS] = {0};
  for (size_t i = 0; i < windows_count(windows); i++) {
    Point end = windows_at(windows, i)->end;
    if (!end.ended) ends[slot_of(picker, end)] = end;
  }
  for (size_t slot = 0; slot < SLOTS; slot++) choose_position(picker, ends[slot]);
}

static bool is_among(const GArray *readings, Reading wanted) {
  for (guint i = 0; i < readings->len; i++)
    if (g_array_index(readings, Reading, i).time == wanted.time) return true;
  return false;
}

/* They come from the series that the timeline draws, so each that can be seen can be picked. */
static void choose_highs(Picker *picker, const Windows *windows, Peak peak) {
  g_autoptr(Levels) levels = index_levels(picker->analysis, picker->process);
  g_autoptr(GArray) readings = span_series_readings(&levels_at(levels, TOTAL_LEVEL)->series, NULL);
  double least = (double)peak.amount.bytes / NOTABLE_HIGH;
  g_autoptr(GArray) all = highs_of_readings(readings, least, SIZE_MAX);
  g_autoptr(GArray) highs = highs_of_readings(readings, least, MOST_HIGHS);
  size_t affordable = REPLAYED_HIGHS_TIMES_EVENTS / (picker->process->figures.now.position + 1);
  g_autoptr(GArray) greatest =
      highs_of_readings(readings, least, MAX(affordable, LEAST_REPLAYED_HIGHS));
  picker->omitted_highs = all->len - highs->len;
  for (guint i = 0; i < highs->len; i++) {
    Reading high = g_array_index(highs, Reading, i);
    Point point;
    if (high.time == peak.point.time && (uint64_t)high.value == peak.amount.bytes) continue;
    if (is_among(greatest, high)
            ? index_locate_high(picker->analysis, picker->process, windows, high, &point)
            : windows_locate_high(windows, high, &point))
      choose_position(picker, point);
    else
      picker->omitted_highs++;
  }
}

PageMoments page_moments_find(Analysis *analysis, const Process *process) {
  g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(Candidate));
  Picker picker = {analysis, process, .chosen = chosen};
  Point end = process->figures.now;
  Peak peak = index_peak(analysis, process, end);
  g_autoptr(Windows) windows = index_windows(analysis, process, end);
  if (peak.amount.blocks) pick(&picker, (Moment){.kind = MOMENT_PEAK}, peak.point);
  choose_marks(&picker);
  choose_snapshots(&picker);
  choose_highs(&picker, windows, peak);
  choose_from_windows(&picker, windows);
  pick(&picker, (Moment){.kind = MOMENT_END}, end);

  PageMoments moments = {process,
                         index_bins(analysis, process),
                         chosen->len,
                         g_new(Moment, chosen->len),
                         g_new(LiveStep, chosen->len),
                         picker.omitted,
                         picker.omitted_highs};
  for (guint i = 0; i < chosen->len; i++) {
    moments.names[i] = g_array_index(chosen, Candidate, i).name;
    moments.steps[i].point = g_array_index(chosen, Candidate, i).point;
  }
  index_live_steps(analysis, process, moments.bins, windows, moments.steps, moments.count);
  return moments;
}

void page_moments_clear(PageMoments *moments) {
  for (size_t i = 0; i < moments->count; i++) g_array_unref(moments->steps[i].changes);
  g_array_unref(moments->bins);
  g_free(moments->names);
  g_free(moments->steps);
}

void page_moment_write_name(const Moment *moment, JsonOut *out) {
  static const char *const kinds[] = {[MOMENT_END] = "end",
                                      [MOMENT_PEAK] = "peak",
                                      [MOMENT_MARK] = "mark",
                                      [MOMENT_SNAPSHOT] = "snapshot",
                                      [MOMENT_POSITION] = "event"};
  g_autoptr(GString) at = g_string_new(kinds[moment->kind]);
  if (moment->name) g_string_append_printf(at, ":%s", moment->name);
  if (moment->value)
    g_string_append_printf(at, "%c%" PRIu64, moment->name ? '#' : ':', moment->value);
  g_autofree char *word = text_shell_word(at->str);
  json_out_string(out, "kind", kinds[moment->kind]);
  json_out_unsigned(out, "number", moment->value);
  if (moment->name) json_out_string(out, "name", moment->name);
  json_out_string(out, "at", word);
}
