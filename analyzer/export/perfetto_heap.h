/* Perfetto's heap profiles: what each stack has allocated and freed so far, on each heap. */
#ifndef HEAPLEDGER_EXPORT_PERFETTO_HEAP_H
#define HEAPLEDGER_EXPORT_PERFETTO_HEAP_H

#include "analysis/analysis.h"
#include "export/perfetto_stacks.h"

typedef struct PerfettoHeap PerfettoHeap;

PerfettoHeap *perfetto_heap_new(PerfettoWriter *writer, PerfettoStacks *stacks, Analysis *analysis);
void perfetto_heap_free(PerfettoHeap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfettoHeap, perfetto_heap_free)

/* Writes a profile of every heap, unless a filter is set. The dumps of a process must come
 * together, and their points and times must rise. */
void perfetto_heap_dump(PerfettoHeap *heap, const Process *process, Point point, uint32_t pid,
                        uint64_t time);

#endif
