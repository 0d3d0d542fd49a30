/* Perfetto's heap profiles: what each stack has allocated and freed so far, on each heap. */
#ifndef HEAPLEDGER_EXPORT_PERFETTO_HEAP_H
#define HEAPLEDGER_EXPORT_PERFETTO_HEAP_H

#include "export/perfetto_stacks.h"
#include "replay/replay.h"

typedef struct PerfettoHeap PerfettoHeap;

PerfettoHeap *perfetto_heap_new(PerfettoWriter *writer, PerfettoStacks *stacks, Analysis *analysis);
void perfetto_heap_free(PerfettoHeap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfettoHeap, perfetto_heap_free)

/* It sees every heap, unless a filter is set. */
Observer perfetto_heap_observer(PerfettoHeap *heap);

/* Writes the profiles of the process that is being replayed. Its times must rise. */
void perfetto_heap_dump(PerfettoHeap *heap, uint32_t pid, uint64_t time);

#endif
