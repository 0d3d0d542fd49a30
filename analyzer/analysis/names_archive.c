/* Saves and loads what an analysis's ids stand for. Each table is loaded by adding its rows again,
 * which must give the ids that they had. */
#include "analysis/analysis.h"

void analysis_archive_name(Analysis *analysis, Archive *archive, const char **name) {
  g_autofree char *text = g_strdup(archive->loading ? "" : *name);
  archive_text(archive, &text);
  if (archive->loading) *name = analysis_intern_name(analysis, text);
}

static void archive_heaps(Analysis *analysis, Archive *archive) {
  uint32_t count = archive_count(archive, analysis->heaps->len);
  for (HeapId id = HEAP_FIRST_DECLARED; id < count && !archive->failed; id++) {
    Heap heap = archive->loading ? (Heap){0} : *analysis_heap(analysis, id);
    ARCHIVE(archive, heap.parent);
    ARCHIVE(archive, heap.declared_id);
    ARCHIVE(archive, heap.category);
    analysis_archive_name(analysis, archive, &heap.name);
    bool sound = heap.parent < id && (!heap.parent || analysis_heap(analysis, heap.parent)) &&
                 heap.category < analysis->categories->all->len;
    if (archive->loading)
      archive_require(archive, sound && analysis_intern_heap(analysis, heap) == id);
  }
}

static void archive_labels(Analysis *analysis, Archive *archive) {
  uint32_t count = archive_count(archive, analysis->labels->len);
  for (LabelId id = 1; id < count && !archive->failed; id++) {
    Label label = archive->loading ? (Label){0} : *(const Label *)analysis->labels->pdata[id];
    ARCHIVE(archive, label.parent);
    analysis_archive_name(analysis, archive, &label.name);
    archive_require(archive, label.parent < id &&
                                 analysis_intern_label(analysis, label.parent, label.name) == id);
  }
}

/* A upid changes when an earlier process turns up, so a thread names its process by image id. */
static void archive_threads(Analysis *analysis, Archive *archive) {
  g_autoptr(GHashTable) by_image = g_hash_table_new(NULL, NULL);
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    Process *process = analysis_process(analysis, upid);
    g_hash_table_insert(by_image, GSIZE_TO_POINTER(process->image->header.image_id), process);
  }
  g_autoptr(GPtrArray) spares = g_ptr_array_new(); /* No later row may take their places. */
  uint32_t count = archive_count(archive, analysis->threads->len);
  for (Utid utid = 1; utid < count; utid++) {
    Thread *thread = archive->loading ? NULL : analysis_thread(analysis, utid);
    uint64_t image_id = thread && !thread->is_stray
                            ? analysis_process(analysis, thread->upid)->image->header.image_id
                            : 0;
    ARCHIVE(archive, image_id);
    Process *process = g_hash_table_lookup(by_image, GSIZE_TO_POINTER(image_id));
    if (archive->failed) return;
    if (!thread) thread = analysis_add_thread(analysis, process);
    ARCHIVE(archive, thread->tid);
    ARCHIVE(archive, thread->start_time);
    ARCHIVE(archive, thread->end_time);
    analysis_archive_name(analysis, archive, &thread->name);
    if (archive->loading && !image_id) g_ptr_array_add(spares, thread);
  }
  for (guint i = 0; i < spares->len; i++)
    g_queue_push_tail(&analysis->spare_threads, spares->pdata[i]);
}

void analysis_archive(Analysis *analysis, Archive *archive) {
  code_archive(analysis->code, archive);
  category_tree_archive(analysis->categories, archive);
  archive_heaps(analysis, archive);
  archive_labels(analysis, archive);
  archive_threads(analysis, archive);
}
