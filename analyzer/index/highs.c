#include "index/highs.h"

#include "base/order.h"
#include "index/recount.h"

typedef struct {
  Reading reading;
  double prominence;
} High;

static Reading reading_at(const GArray *readings, long index) {
  return g_array_index(readings, Reading, index);
}

/* The lowest value on one side, before a higher one. Of equal highs, the first counts. */
static double base_of(const GArray *readings, long index, long step) {
  double high = reading_at(readings, index).value, lowest = high;
  for (index += step; index >= 0 && index < (long)readings->len; index += step) {
    double value = reading_at(readings, index).value;
    if (value > high || (value == high && step < 0)) break;
    lowest = MIN(lowest, value);
  }
  return index < 0 ? 0 : lowest;
}

static int most_prominent_first(const void *left, const void *right) {
  return ORDER_OF(((const High *)right)->prominence, ((const High *)left)->prominence);
}

static int earliest_first(const void *left, const void *right) {
  return ORDER_OF(((const Reading *)left)->time, ((const Reading *)right)->time);
}

GArray *highs_of_readings(const GArray *readings, double least_bytes, size_t most) {
  g_autoptr(GArray) highs = g_array_new(false, false, sizeof(High));
  for (long i = 0; i < (long)readings->len; i++) {
    double before = base_of(readings, i, -1), after = base_of(readings, i, 1);
    High high = {reading_at(readings, i), reading_at(readings, i).value - MAX(before, after)};
    if (high.prominence > 0 && high.prominence >= least_bytes) g_array_append_val(highs, high);
  }
  g_array_sort(highs, most_prominent_first);
  GArray *kept = g_array_new(false, false, sizeof(Reading));
  for (guint i = 0; i < MIN(highs->len, most); i++)
    g_array_append_val(kept, g_array_index(highs, High, i).reading);
  g_array_sort(kept, earliest_first);
  return kept;
}

/* ---- Their points ---------------------------------------------------------------------------- */

/* With a filter, Window.high may be that of the whole heap, so its changes are added up. */
bool windows_locate_high(const Windows *windows, Reading high, Point *point) {
  uint64_t level = 0;
  for (size_t i = 0; i < windows_count(windows); level += windows_at(windows, i++)->net.bytes) {
    *point = windows_at(windows, i)->high.point;
    if (point->time != high.time || !windows_at(windows, i)->allocations) continue;
    uint64_t bytes = level;
    FOR_EACH_CHANGE(change, windows, i) bytes += change->at_high.bytes;
    if (bytes == (uint64_t)high.value) return true;
  }
  return false;
}

typedef struct {
  Reading high;
  uint64_t bytes;
  Point point;
  bool is_done, is_found;
} Climber;

static void rise(void *self, const ProcessState *state, const Block *block,
                 G_GNUC_UNUSED LabelId label) {
  Climber *climber = self;
  if (climber->is_done) return;
  climber->bytes += block_amount(state->process, block).bytes;
  climber->point = state->figures.now;
  climber->is_found = climber->bytes >= (uint64_t)climber->high.value;
  climber->is_done = climber->is_found || climber->point.time > climber->high.time;
}

static void fall(void *self, const ProcessState *state, const Block *block,
                 G_GNUC_UNUSED const Release *release) {
  ((Climber *)self)->bytes -= block_amount(state->process, block).bytes;
}

static bool find_by_replay(Analysis *analysis, const Process *process, Reading high, Point *point) {
  Moment before = {MOMENT_TIME, .value = analysis_elapsed(analysis, high.time - 1)};
  *point = process_start(process);
  if (high.time > point->time && !index_locate(analysis, process, &before, point)) return false;
  g_autoptr(GArray) rows = selection_live(index_seek(analysis, process, *point));
  Climber climber = {high, .bytes = tally_rows_sum(rows).live.bytes};
  index_play_until(analysis, &climber.is_done,
                   (Observer){&climber, .filtered = true, .allocate = rise, .release = fall});
  *point = climber.point;
  return climber.is_found;
}

bool index_locate_high(Analysis *analysis, const Process *process, const Windows *windows,
                       Reading high, Point *point) {
  bool is_folded = process_is_folded(process) && high.time <= process_detail_start(process).time;
  return windows_locate_high(windows, high, point) ||
         (!is_folded && find_by_replay(analysis, process, high, point));
}
