/* Opens and closes the index, and keeps what belongs to the whole recording. */
#include "base/files.h"
#include "base/hash.h"
#include "code/wrappers.h"
#include "index/parts.h"
#include "index/stamps.h"
#include "read/listing.h"

#include <unistd.h>

enum { MOST_MEMOS = 64, SHARE_OF_KEEP = 5 };

static const PartName NAMES = {0, PART_NAMES, 0}, STACKS = {0, PART_STACKS, 0};

static void archive_names(void *analysis, Archive *archive) { analysis_archive(analysis, archive); }

static void archive_stacks(void *analysis, Archive *archive) {
  const Code *code = ((Analysis *)analysis)->code;
  stacks_archive(code->stacks, archive, code->frames->len);
}

/* Only a directory that is named alone has a file, since the ids are those of all its traces. */
static const char *directory_of(const Recording *recording) {
  return !recording->single_files && !recording->paths[1] ? recording->paths[0] : NULL;
}

void index_archive_ids(void *analysis, Archive *archive) {
  archive_names(analysis, archive);
  if (!archive->failed) archive_stacks(analysis, archive);
}

static PartName fold_part(const Recording *recording) {
  return (PartName){0, PART_FOLD, recording->folded ? recording->folded->id : 0};
}

static void archive_nothing(void *subject G_GNUC_UNUSED, Archive *archive G_GNUC_UNUSED) {}

/* An index must hold a checkpoint or two, which are as large as the fold's. */
static uint64_t most_index_bytes(const Recording *recording) {
  uint64_t keep = listing_keep_bytes(directory_of(recording));
  if (!keep) return UINT64_MAX;
  return keep / SHARE_OF_KEEP +
         (recording->folded ? (uint64_t)recording->folded->status.st_size : 0);
}

static Store *open_store(const Recording *recording) {
  Store *store = store_open(directory_of(recording), recording_owner(recording));
  if (store_count_images(store) && !store_has(store, fold_part(recording))) store_drop_all(store);
  if (directory_of(recording)) store_limit(store, most_index_bytes(recording));
  return store;
}

/* The index's ids go on from the fold's. NULL if those are damaged. */
static Analysis *load_analysis(Store *store, Recording *recording, Warnings *warnings,
                               const AnalysisOptions *options) {
  Analysis *analysis = analysis_new(recording, warnings, options);
  if (store_count_images(store)) {
    if (store_load(store, NAMES, archive_names, analysis) &&
        store_load(store, STACKS, archive_stacks, analysis))
      return analysis;
    analysis_free(analysis);
    store_drop_all(store);
    analysis = analysis_new(recording, warnings, options);
  }
  Folded *folded = recording->folded;
  if (folded && !folded_load(folded, folded->names, index_archive_ids, analysis))
    g_clear_pointer(&analysis, analysis_free);
  return analysis;
}

static void index_free(Index *index) {
  g_free(index->entries);
  g_array_unref(index->stamps);
  store_close(index->store);
  g_free(index);
}

static void supply_sizes(void *self, SizeTree *tree) {
  Analysis *analysis = self;
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  for (guint i = 0; i < processes->len; i++) {
    g_autoptr(GArray) rows = results_allocated(analysis, processes->pdata[i]);
    for (guint j = 0; j < rows->len; j++) {
      Allocated row = g_array_index(rows, Allocated, j);
      size_tree_add(tree, row.stack, row.amount.bytes, row.amount.blocks);
    }
  }
}

static bool has_ended(const Recording *recording) {
  for (guint i = 0; i < recording->images->len; i++)
    if (((const Image *)recording->images->pdata[i])->end.how == ENDING_RUNNING) return false;
  return true;
}

Analysis *index_open(const char *const *paths, const AnalysisOptions *options, GError **error) {
  static const AnalysisOptions defaults = {0};
  if (!options) options = &defaults;
  g_autoptr(Warnings) warnings = warnings_new();
  Recording *recording = recording_open(paths, warnings, error);
  if (!recording) return NULL;

  Index *index = g_new0(Index, 1);
  index->store = open_store(recording);
  index->stamps = stamps_check(index->store, recording);
  recording_read_streams(recording);
  if (has_ended(recording))
    stores_insist(); /* The keeper may still hold the file, but will save no more. */
  g_autoptr(Analysis) analysis = load_analysis(index->store, recording, warnings, options);
  if (!analysis) {
    folded_refuse_damaged(recording->folded, error);
    index_free(index);
    recording_free(recording);
    return NULL;
  }
  warnings = NULL;
  analysis->index = index;
  analysis->code->wrappers =
      wrappers_new(analysis->code, options->wrappers, supply_sizes, analysis);
  index->entries = g_new0(Entry, analysis->processes->len);
  index->playhead = playhead_new(analysis);
  index->saved_stacks = store_count_images(index->store) ? stacks_count(analysis->code->stacks) : 0;
  index->saved_categories = analysis->categories->all->len;
  return analysis_choose(analysis, options, error) ? g_steal_pointer(&analysis) : NULL;
}

static void commit(Analysis *analysis, PartName fold) {
  Index *index = analysis->index;
  if (!store_has(index->store, fold)) {
    store_save(index->store, fold, KEEP_IN_FILE, archive_nothing, NULL);
    store_drop_oldest(index->store, 0, PART_FOLD, 1);
  }
  if (index->has_new_names || index->saved_categories != analysis->categories->all->len)
    store_save(index->store, NAMES, KEEP_IN_FILE, archive_names, analysis);
  if (index->saved_stacks != stacks_count(analysis->code->stacks))
    store_save(index->store, STACKS, KEEP_IN_FILE, archive_stacks, analysis);
  index->has_new_names = false;
  index->saved_categories = analysis->categories->all->len;
  index->saved_stacks = stacks_count(analysis->code->stacks);
  store_commit(index->store);
}

/* After a refusal, what it has remembered may be wrong. */
void index_commit(Analysis *analysis) {
  const Index *index = analysis->index;
  const Recording *recording = analysis->recording;
  if (store_is_changed(index->store) && index->is_updated && !analysis->refusal &&
      folded_is_current(directory_of(recording), recording->folded))
    commit(analysis, fold_part(recording));
}

void index_commit_fold(Analysis *analysis, uint64_t id) {
  analysis->index->has_new_names = true;
  commit(analysis, (PartName){0, PART_FOLD, id});
  if (!store_obstacle(analysis->index->store)) return;
  g_autofree char *path =
      g_build_filename(directory_of(analysis->recording), INDEX_FILE_NAME, NULL);
  files_before_change();
  unlink(path);
}

void index_close(Analysis *analysis) {
  Index *index = analysis->index;
  Recording *recording = analysis->recording;
  Warnings *warnings = analysis->warnings;
  index_commit(analysis);
  const char *directory = directory_of(recording);
  if (directory && access(directory, W_OK) == 0)
    symbolizer_keep(analysis->code->symbolizer, directory, recording_owner(recording));
  wrappers_free(analysis->code->wrappers);
  playhead_free(index->playhead);
  g_clear_pointer(&index->fresh.windows, windows_free);
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    g_clear_pointer(&index->entries[upid].checkpoints, g_array_unref);
    g_clear_pointer(&index->entries[upid].scans, g_array_unref);
  }
  index_free(index);
  analysis_free(analysis);
  recording_free(recording);
  warnings_free(warnings);
}

IndexStatus index_save(Analysis *analysis) {
  index_commit(analysis);
  const Store *store = analysis->index->store;
  return (IndexStatus){analysis->replayed_steps, store_file_bytes(store), store_obstacle(store)};
}

static PartName memo_name(const Process *process, Memo memo) {
  uint64_t hash = hash_step(hash_step(g_str_hash(memo.topic), memo.detail), memo.about.step);
  return part_name(process, PART_MEMO,
                   hash_step(hash, (uint64_t)memo.about.scans << 1 | memo.about.ended));
}

bool index_recall(Analysis *analysis, const Process *process, Memo memo, Archiver load,
                  void *subject) {
  return store_load(analysis->index->store, memo_name(process, memo), load, subject);
}

void index_remember(Analysis *analysis, const Process *process, Memo memo, Archiver save,
                    void *subject) {
  Store *store = analysis->index->store;
  Keeping keeping =
      is_settled(entry_of(analysis, process), memo.about) ? KEEP_IN_FILE : KEEP_FOR_NOW;
  store_save(store, memo_name(process, memo), keeping, save, subject);
  store_drop_oldest(store, process->image->header.image_id, PART_MEMO, MOST_MEMOS);
}
