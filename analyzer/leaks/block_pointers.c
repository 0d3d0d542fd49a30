#include "leaks/block_pointers.h"

#include "base/pipeline.h"

enum { BATCH_POINTERS = 4 * MOST_SCAN_POINTERS };

typedef struct {
  size_t count;
  bool has_targets; /* Until then, it has all of the scan's pointers. */
  BlockPointer pointers[BATCH_POINTERS];
} PointerBatch;

typedef struct {
  ScanPointers *scan;
  const BlockIndex *index;
  const bool *predates_fork;
  Pipeline *pipeline;
} Finder;

static void find_targets(const Finder *finder, PointerBatch *batch) {
  uint64_t addresses[FOUND_AT_ONCE];
  uint32_t targets[FOUND_AT_ONCE];
  size_t kept = 0;
  for (size_t first = 0; first < batch->count; first += FOUND_AT_ONCE) {
    const BlockPointer *pointers = batch->pointers + first;
    size_t some = MIN(batch->count - first, FOUND_AT_ONCE);
    for (size_t i = 0; i < some; i++) addresses[i] = pointers[i].pointer.target;
    block_index_find_all(finder->index, addresses, some, targets);
    for (size_t i = 0; i < some; i++) {
      if (targets[i] == NO_BLOCK || (pointers[i].inherited && !finder->predates_fork[targets[i]]))
        continue;
      BlockPointer *found = &batch->pointers[kept++];
      found->pointer = pointers[i].pointer;
      found->target = targets[i];
      found->is_to_start = block_index_at(finder->index, targets[i])->address == addresses[i];
    }
  }
  batch->count = kept;
  batch->has_targets = true;
}

/* Whichever thread has the time finds the targets. */
static bool fill(void *self, void *empty) {
  const Finder *finder = self;
  PointerBatch *batch = empty;
  size_t count = 0;
  for (PointerRun run;
       count <= BATCH_POINTERS - MOST_SCAN_POINTERS && scan_pointers_next(finder->scan, &run);)
    for (size_t i = 0; i < run.count; i++)
      batch->pointers[count++] = (BlockPointer){run.pointers[i], .inherited = run.inherited};
  batch->count = count;
  batch->has_targets = false;
  if (pipeline_is_ahead(finder->pipeline)) find_targets(finder, batch);
  return count > 0;
}

bool block_pointers_visit(const Image *image, const ScanInfo *info, const BlockIndex *index,
                          const bool *predates_fork, BlockPointerVisitor visit, void *self) {
  g_autoptr(ScanPointers) scan = scan_pointers_new(image, info);
  Finder finder = {scan, index, predates_fork, pipeline_new(fill, sizeof(PointerBatch))};
  pipeline_start(finder.pipeline, &finder);
  for (PointerBatch *batch; (batch = pipeline_next(finder.pipeline));) {
    if (!batch->has_targets) find_targets(&finder, batch);
    visit(self, batch->pointers, batch->count);
  }
  pipeline_free(finder.pipeline);
  return !scan_pointers_failed(scan);
}
