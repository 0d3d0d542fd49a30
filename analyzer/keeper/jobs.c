#include "keeper/jobs.h"

#include "base/error.h"
#include "base/files.h"
#include "index/store.h"
#include "keeper/plan.h"
#include "keeper/release.h"
#include "leaks/verdicts.h"
#include "read/listing.h"

#include <unistd.h>

enum {
  /* Folding starts this far below --keep, and goes as far again. */
  MARGINS_PER_KEEP = 4,
  WIDEST_MARGIN = 1 << 30,
  /* Past this share of --keep, ended processes that lost nothing go without their scans. */
  CROWDED_SHARE = 3,
  RETIRING_SHARE = 2, /* And past this one, the oldest of them go altogether. */

  PAUSE_US = 10 * 1000,
  PAUSES_FOR_INDEX = 10,
  PAUSES_FOR_READERS = 300,
  MOST_FOLDS_IN_A_ROW = 8,
};

static Analysis *open_recording(const char *directory, GError **error) {
  return index_open((const char *[]){directory, NULL}, NULL, error);
}

bool job_update_index(const char *directory, uint64_t keep G_GNUC_UNUSED, GError **error) {
  g_autoptr(Analysis) analysis = open_recording(directory, error);
  if (!analysis) return false;
  index_advance(analysis);
  return !index_save(analysis).obstacle;
}

/* ---- Folding --------------------------------------------------------------------------------- */

static uint64_t margin_of(uint64_t keep) { return MIN(keep / MARGINS_PER_KEEP, WIDEST_MARGIN); }

uint64_t fold_threshold(uint64_t keep) { return keep - margin_of(keep); }

static bool has_lost_nothing(const ProcessState *state) {
  verdicts_prepare(state, (VerdictOptions){0});
  g_autoptr(Verdicts) verdicts =
      verdicts_of(state->analysis, state->process, state->figures.now, (VerdictOptions){0});
  for (guint i = 0; verdicts && i < verdicts->rows->len; i++) {
    const VerdictRow *row = &g_array_index(verdicts->rows, VerdictRow, i);
    if (row->verdict != VERDICT_REACHABLE) return false;
  }
  return verdicts != NULL;
}

/* A report that saves the index first would make this fold's changes to it void. */
static Analysis *open_to_fold(const char *directory, GError **error) {
  for (int pauses = 0;; pauses++) {
    g_autoptr(Analysis) analysis = open_recording(directory, error);
    if (!analysis || index_reserve(analysis) || pauses == PAUSES_FOR_INDEX)
      return g_steal_pointer(&analysis);
    g_usleep(PAUSE_US);
  }
}

/* A fold that retires some leaves the others in its main file. */
static uint64_t bytes_of_ended(const Folded *folded) {
  return folded->ended_bytes ?: folded->retired->len ? (uint64_t)folded->status.st_size : 0;
}

/* Sets `has_folded` unless there was nothing to fold. */
static bool fold_once(const char *directory, uint64_t keep, bool is_live, bool *has_folded,
                      GError **error) {
  g_autoptr(Analysis) analysis = open_to_fold(directory, error);
  if (!analysis) return false;
  const Folded *old = analysis->recording->folded;
  uint64_t used = listing_disk_bytes(directory), goal = keep - 2 * margin_of(keep);
  g_autofree FoldTarget *targets = plan_fold(analysis, used - MIN(used, goal), is_live);
  /* A keeper that lags aims lower, which is no reason to give up any answer. */
  uint64_t allowed = is_live ? MAX(listing_keep_bytes(directory), keep) : keep;
  uint64_t ended = old ? bytes_of_ended(old) : 0;
  bool is_crowded = ended > allowed / CROWDED_SHARE || (old && old->retired->len);
  FoldOrder order = {targets, is_crowded ? has_lost_nothing : NULL,
                     .retires = ended > allowed / RETIRING_SHARE};
  GError *cause = NULL;
  *has_folded = (targets || order.retires) && index_fold(analysis, &order, &cause);
  if (cause) g_propagate_error(error, cause);
  return *has_folded || (!targets && !cause);
}

static bool can_wait(const char *directory, uint64_t keep) {
  return listing_disk_bytes(directory) < keep - margin_of(keep) / 4;
}

/* It waits for the readers of what it removes, for as long as there is room. False if some remain.
 */
static bool release(const char *directory, uint64_t keep, bool is_live, GError **error) {
  g_autoptr(Folded) folded = NULL;
  if (!folded_open(directory, &folded, error)) return false;
  for (int pauses = 0; folded && folded_has_earlier_readers(folded); pauses++) {
    if (is_live && !can_wait(directory, keep)) break;
    if (pauses == PAUSES_FOR_READERS) return false;
    g_usleep(PAUSE_US);
  }
  if (folded) release_folded_files(folded);
  return true;
}

bool job_fold(const char *directory, uint64_t keep, GError **error) {
  bool has_folded = false;
  if (!release(directory, keep, true, error)) return false;
  return listing_disk_bytes(directory) < fold_threshold(keep) ||
         (fold_once(directory, keep, true, &has_folded, error) &&
          release(directory, keep, true, error));
}

/* It was made for another --keep, or none. */
static void remove_index(const char *directory) {
  g_autofree char *path = g_build_filename(directory, INDEX_FILE_NAME, NULL);
  files_before_change();
  unlink(path);
}

static bool fold_until_small(const char *directory, uint64_t keep, GError **error) {
  if (!release(directory, keep, false, error)) return false;
  if (listing_disk_bytes(directory) <= keep) return true;
  remove_index(directory);
  bool has_folded = true;
  for (int folds = 0; has_folded && folds < MOST_FOLDS_IN_A_ROW &&
                      listing_disk_bytes(directory) > fold_threshold(keep);
       folds++)
    if (!fold_once(directory, keep, false, &has_folded, error) ||
        !release(directory, keep, false, error))
      return false;
  return true;
}

bool job_fold_finished(const char *directory, uint64_t keep, GError **error) {
  GError *cause = NULL;
  if (fold_until_small(directory, keep, &cause)) return true;
  if (!cause)
    return fail(error, "another command is using '%s'; try again when it has ended", directory);
  g_propagate_error(error, cause);
  return false;
}
