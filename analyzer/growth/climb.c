#include "growth/climb.h"

#include "growth/trend.h"

enum {
  WINDOWS = 64,
  LEAST_BYTES = 2 << 20, /* Code, stacks and the recorder's buffers come in by about this much. */
  LEAST_PART = 100,
  LONG_REST_PART = 4,
};

typedef struct {
  GArray *readings; /* Reading */
  GArray *timeline; /* GapPoint */
  uint64_t start, end, least_bytes;
} Watch;

typedef struct {
  ClimbKind kind;
  uint64_t bytes, from, to;
} Rise;

static const Reading *reading_at(const Watch *watch, guint index) {
  return &g_array_index(watch->readings, Reading, index);
}

/* The index of the last reading up to that time, or of the first. An unchanged RSS is not recorded,
 * so a reading holds until the next. */
static guint reading_before(const Watch *watch, uint64_t time) {
  guint index = 0;
  while (index + 1 < watch->readings->len && reading_at(watch, index + 1)->time <= time) index++;
  return index;
}

static uint64_t time_of_window(const Watch *watch, size_t window) {
  return watch->start + (watch->end - watch->start) / WINDOWS * window;
}

static uint64_t floor_between(const Watch *watch, size_t first, size_t end) {
  uint64_t floor = UINT64_MAX;
  guint last = reading_before(watch, time_of_window(watch, end));
  for (guint i = reading_before(watch, time_of_window(watch, first)); i <= last; i++)
    floor = MIN(floor, (uint64_t)reading_at(watch, i)->value);
  return floor;
}

static Rise find_trend(const Watch *watch, bool exited) {
  double progress[WINDOWS + 1];
  FloorSeries series = {WINDOWS, progress, .may_tear_down = exited,
                        .min_bytes = watch->least_bytes};
  for (size_t i = 0; i <= WINDOWS; i++) progress[i] = (double)i / WINDOWS;
  for (size_t i = 0; i < WINDOWS; i++) series.floor[i] = floor_between(watch, i, i + 1);
  Trend trend = trend_judge(&series);
  if (trend.verdict == TREND_GROWING)
    return (Rise){CLIMB_STEADY, trend.bytes, time_of_window(watch, trend.from),
                  time_of_window(watch, trend.to)};
  if (trend.unsettled_bytes < watch->least_bytes) return (Rise){0};
  return (Rise){CLIMB_UNEVEN, trend.unsettled_bytes, time_of_window(watch, WINDOWS / 2),
                time_of_window(watch, WINDOWS - WINDOWS / 8)};
}

/* RSS is read only at an event, so a program that never calls an allocator is seen just twice. */
static Rise find_unwatched(const Watch *watch) {
  Rise rise = {0};
  for (guint i = 0; i < watch->timeline->len; i++) {
    const GapPoint *rest = gap_at(watch->timeline, i);
    if (rest->until > watch->end || gap_rest(rest) < (watch->end - watch->start) / LONG_REST_PART)
      continue;
    uint64_t bytes = excess(reading_at(watch, reading_before(watch, rest->until))->value,
                            reading_at(watch, reading_before(watch, rest->time))->value);
    bool is_late = rest->until > time_of_window(watch, WINDOWS - WINDOWS / LONG_REST_PART);
    if (is_late && bytes >= MAX(watch->least_bytes, rise.bytes))
      rise = (Rise){CLIMB_UNWATCHED, bytes, rest->time, rest->until};
  }
  return rise;
}

static LedgerRow row_that_rose(const Gaps *gaps, Rise rise) {
  const GArray *timeline = gaps->timeline.rows;
  const Ledger *before = &(Ledger){0}, *after = &gaps->end.ledger;
  for (guint i = 0; i < timeline->len; i++) {
    const GapPoint *point = gap_at(timeline, i);
    if (point->until <= rise.from) before = &point->ledger;
    if (point->time <= rise.to) after = &point->ledger;
  }
  LedgerRow most = LEDGER_UNEXPLAINED;
  for (LedgerRow row = 0; row < LEDGER_ROWS; row++)
    if (excess(after->rows[row], before->rows[row]) > excess(after->rows[most], before->rows[most]))
      most = row;
  return most;
}

Climb climb_find(Analysis *analysis, const Process *process, Point until) {
  uint64_t peak = process->figures.peak_resident_bytes;
  if (peak < LEAST_BYTES) return (Climb){0};
  g_auto(Series) resident = index_resident(analysis, process);
  g_autoptr(GArray) readings = span_series_readings(&resident, NULL);
  g_autoptr(Gaps) gaps = index_gaps(analysis, process);
  /* The scan at exit takes time, in which the program does nothing. */
  Watch watch = {readings, gaps->timeline.rows, process->image->header.start_time,
                 MIN(until.time, gaps->end.time ?: until.time),
                 MAX(LEAST_BYTES, peak / LEAST_PART)};
  if (!readings->len || watch.end <= watch.start) return (Climb){0};
  Rise rise = find_trend(&watch, process_has_wound_down(process) && until.ended);
  if (!rise.kind) rise = find_unwatched(&watch);
  return (Climb){rise.kind, process, rise.bytes, row_that_rose(gaps, rise)};
}

uint64_t climb_total(Analysis *analysis, const Process *process, Point until) {
  g_auto(Series) resident = index_resident(analysis, process);
  g_autoptr(GArray) readings = span_series_readings(&resident, NULL);
  Watch watch = {.readings = readings};
  if (!readings->len) return 0;
  return excess(reading_at(&watch, reading_before(&watch, until.time))->value,
                reading_at(&watch, 0)->value);
}

char *climb_describe(const Climb *climb) {
  static const char *const manners[] = {[CLIMB_STEADY] = "climbs steadily",
                                        [CLIMB_UNEVEN] = "rose late in the run",
                                        [CLIMB_UNWATCHED] = "rose between two far-apart readings"};
  return g_strdup_printf(
      "the RSS of %s %s, by %s that no site explains, in the ledger's row \"%s\"",
      process_title(climb->process).text, manners[climb->kind], format_bytes(climb->bytes).text,
      ledger_row_title(&(Ledger){.measured = true, .glibc = uses_glibc(climb->process)},
                       climb->row));
}

const char *climb_remedy(const Climb *climb) {
  switch (climb->row) {
  case LEDGER_LIVE:
    return "The program may be filling blocks that it already has: `heapledger top --by live` "
           "lists the largest.";
  case LEDGER_MAPPINGS:
    return "If the program has an allocator of its own, declare it as a pool (heapledger.h). "
           "`heapledger top --heap mmap` shows who mapped the memory.";
  case LEDGER_GO_HEAP: return "Go's heap profile (`go tool pprof`) shows what is in there.";
  case LEDGER_FILES:
    return "That is harmless if a mapped file or a shared buffer of fixed size is being paged in. "
           "Record until it levels off.";
  case LEDGER_UNEXPLAINED:
    return "Run `heapledger snapshot PID`, and `heapledger fragmentation` measures where it is.";
  default: return "`heapledger fragmentation` shows why the heap holds more than its live blocks.";
  }
}
