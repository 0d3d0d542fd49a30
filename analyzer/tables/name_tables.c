/* The trees that allocations point into. */
#include "analysis/classifier.h"
#include "index/selection.h"
#include "tables/tables.h"

static bool build_categories(Storage *storage, G_GNUC_UNUSED GError **error) {
  Analysis *analysis = storage->analysis;
  index_classify(analysis);
  categories_warn_of_unused_rules(analysis);
  for (guint id = 1; id < analysis->categories->all->len; id++) {
    const Category *category = category_at(analysis->categories, id);
    if (!category->in_use && id > CATEGORY_LOADER) continue;
    table_append(storage_table(storage, &category_table),
                 CELLS(KEY(id), KEY(category->parent), TEXT(category->name), TEXT(category->path),
                       INTEGER(category->code), INTEGER(category->depth)));
  }
  return true;
}

static HeapId root_of(const Analysis *analysis, const Heap *heap) {
  while (heap->parent) heap = analysis_heap(analysis, heap->parent);
  return heap->id;
}

static bool build_heaps(Storage *storage, G_GNUC_UNUSED GError **error) {
  Analysis *analysis = storage->analysis;
  for (HeapId id = 1; id < analysis->heaps->len; id++) {
    const Heap *heap = analysis_heap(analysis, id);
    if (!heap) continue;
    table_append(storage_table(storage, &heap_table),
                 CELLS(KEY(id), KEY(heap->parent), TEXT(heap->name), KEY(root_of(analysis, heap)),
                       KEY(heap->category)));
  }
  return true;
}

static bool build_metadata(Storage *storage, G_GNUC_UNUSED GError **error) {
  const GPtrArray *labels = storage->analysis->labels;
  for (LabelId id = 1; id < labels->len; id++) {
    const Label *label = labels->pdata[id];
    table_append(storage_table(storage, &metadata_table),
                 CELLS(KEY(label->parent), TEXT(label->name)));
  }
  return true;
}

const TableSpec category_table = {"category", "The category tree", build_categories,
                                  COLUMNS({"id", COLUMN_ID}, {"parent_id", COLUMN_KEY},
                                          {"name", COLUMN_TEXT}, {"path", COLUMN_TEXT},
                                          {"code", COLUMN_INTEGER}, {"depth", COLUMN_INTEGER})};

const TableSpec heap_table = {
    "heap", "malloc, mmap, and the program's own pools and root heaps", build_heaps,
    COLUMNS({"id", COLUMN_ID}, {"parent_id", COLUMN_KEY}, {"name", COLUMN_TEXT},
            {"root_id", COLUMN_KEY}, {"category_id", COLUMN_KEY})};

const TableSpec metadata_table = {
    "metadata", "The program's labels, each below the one that was open when it was pushed",
    build_metadata,
    COLUMNS({"id", COLUMN_ROW_ID}, {"parent_id", COLUMN_KEY}, {"name", COLUMN_TEXT})};
