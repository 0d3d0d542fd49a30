#include "leaks/block_pointers.h"

#include "base/pipeline.h"

enum { BATCH_POINTERS = 4 * MOST_SCAN_POINTERS };

typedef struct {
  size_t count;
  BlockPointer pointers[BATCH_POINTERS];
} PointerBatch;

typedef struct {
  ScanPointers *scan;
  const BlockIndex *index;
  const bool *predates_fork;
} Finder;

static void find_targets(const Finder *finder, PointerRun run, PointerBatch *batch) {
  uint64_t addresses[FOUND_AT_ONCE];
  uint32_t targets[FOUND_AT_ONCE];
  for (size_t some; run.count; run.pointers += some, run.count -= some) {
    some = MIN(run.count, FOUND_AT_ONCE);
    for (size_t i = 0; i < some; i++) addresses[i] = run.pointers[i].target;
    block_index_find_all(finder->index, addresses, some, targets);
    for (size_t i = 0; i < some; i++) {
      if (targets[i] == NO_BLOCK || (run.inherited && !finder->predates_fork[targets[i]])) continue;
      bool is_to_start = block_index_at(finder->index, targets[i])->address == addresses[i];
      batch->pointers[batch->count++] = (BlockPointer){run.pointers[i], targets[i], is_to_start};
    }
  }
}

static bool fill(void *self, void *empty) {
  const Finder *finder = self;
  PointerBatch *batch = empty;
  PointerRun run;
  batch->count = 0;
  while (batch->count <= BATCH_POINTERS - MOST_SCAN_POINTERS &&
         scan_pointers_next(finder->scan, &run))
    find_targets(finder, run, batch);
  return batch->count > 0;
}

bool block_pointers_visit(const Image *image, const ScanInfo *info, const BlockIndex *index,
                          const bool *predates_fork, BlockPointerVisitor visit, void *self) {
  g_autoptr(ScanPointers) scan = scan_pointers_new(image, info);
  Finder finder = {scan, index, predates_fork};
  Pipeline *pipeline = pipeline_new(fill, sizeof(PointerBatch));
  pipeline_start(pipeline, &finder);
  for (const PointerBatch *batch; (batch = pipeline_next(pipeline));)
    visit(self, batch->pointers, batch->count);
  pipeline_free(pipeline);
  return !scan_pointers_failed(scan);
}
