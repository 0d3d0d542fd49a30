#include "index/live_steps.h"

#include "analysis/classifier.h"
#include "base/hash.h"
#include "index/recount.h"

#include <string.h>

typedef struct {
  Analysis *analysis;
  const Process *process;
  const Windows *windows;
  bool keeps_threads;
  size_t window;             /* The first that has not been added to `settled`. */
  size_t rows;               /* The length of each of these: */
  Amount *settled, *present; /* By own bin. */
  uint64_t *reported;        /* The bytes at the step before. */
} Stepper;

static Amount *amount_of(const Stepper *stepper, Amount *amounts, BinId bin) {
  return &amounts[bin - stepper->process->figures.first_bin];
}

/* False if the point is no window's end or high point. */
static bool read_windows(Stepper *stepper, Point point) {
  const Windows *windows = stepper->windows;
  size_t count = windows_count(windows), next = stepper->window;
  for (; next < count && point_is_covered(windows_at(windows, next)->end, point); next++)
    FOR_EACH_CHANGE(change, windows, next)
      amount_add(amount_of(stepper, stepper->settled, change->group), change->net);
  stepper->window = next;

  bool is_end = next && points_hold_the_same(windows_at(windows, next - 1)->end, point);
  bool is_high = next < count && windows_at(windows, next)->allocations &&
                 points_hold_the_same(windows_at(windows, next)->high.point, point);
  if (!is_end && !is_high) return false;
  memcpy(stepper->present, stepper->settled, stepper->rows * sizeof(Amount));
  if (is_end) return true;
  FOR_EACH_CHANGE(change, windows, next)
    amount_add(amount_of(stepper, stepper->present, change->group), change->at_high);
  return true;
}

/* It leaves no checkpoints, which would crowd out those that are used again. */
static void replay_to(Stepper *stepper, Point point) {
  g_autoptr(GArray) rows = selection_live(index_seek(stepper->analysis, stepper->process, point));
  memset(stepper->present, 0, stepper->rows * sizeof(Amount));
  FOR_EACH_ROW(row, rows) {
    BinId bin = stepper->keeps_threads ? row->id : row->bin.group;
    if (bin < stepper->process->figures.bin_limit)
      amount_add(amount_of(stepper, stepper->present, bin), row->counts.live);
  }
}

static void take_changes(Stepper *stepper, LiveStep *step) {
  step->live = (Amount){0};
  g_array_set_size(step->changes, 0);
  for (size_t row = 0; row < stepper->rows; row++) {
    LiveChange change = {row, (int64_t)(stepper->present[row].bytes - stepper->reported[row])};
    if (change.bytes) g_array_append_val(step->changes, change);
    stepper->reported[row] = stepper->present[row].bytes;
    amount_add(&step->live, stepper->present[row]);
  }
}

typedef struct {
  LiveStep *steps;
  size_t count, rows;
} Answer;

static void archive_answer(void *self, Archive *archive) {
  const Answer *answer = self;
  for (LiveStep *step = answer->steps; step < answer->steps + answer->count; step++) {
    ARCHIVE(archive, step->live);
    archive_array(archive, step->changes);
    for (guint i = 0; i < step->changes->len; i++)
      archive_require(archive, g_array_index(step->changes, LiveChange, i).row < answer->rows);
  }
}

void index_live_steps(Analysis *analysis, const Process *process, const GArray *bins,
                      const Windows *windows, LiveStep *steps, size_t count) {
  bool keeps_threads = classifier_uses_thread_names(analysis->classifier), replayed = false;
  Memo memo = {"steps", hash_step(selection_hash(analysis, bins, false), keeps_threads),
               process->figures.now};
  for (size_t i = 0; i < count; i++) {
    memo.detail = hash_step(memo.detail, steps[i].point.step);
    steps[i].changes = g_array_new(false, false, sizeof(LiveChange));
  }
  Answer answer = {steps, count, bins->len};
  if (index_recall(analysis, process, memo, archive_answer, &answer)) return;

  size_t rows = process->figures.bin_limit - process->figures.first_bin;
  g_autofree Amount *settled = g_new0(Amount, rows + 1);
  g_autofree Amount *present = g_new0(Amount, rows + 1);
  g_autofree uint64_t *reported = g_new0(uint64_t, rows + 1);
  Stepper stepper = {analysis,  process, windows, keeps_threads, 0,
                     bins->len, settled, present, reported};
  for (LiveStep *step = steps; step < steps + count; step++) {
    bool is_known = !keeps_threads && read_windows(&stepper, step->point);
    if (!is_known) replay_to(&stepper, step->point);
    replayed |= !is_known;
    take_changes(&stepper, step);
  }
  if (replayed) index_remember(analysis, process, memo, archive_answer, &answer);
}
