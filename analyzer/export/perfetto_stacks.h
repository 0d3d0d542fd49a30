/* Perfetto's call stacks, frames, mappings and symbols. */
#ifndef HEAPLEDGER_EXPORT_PERFETTO_STACKS_H
#define HEAPLEDGER_EXPORT_PERFETTO_STACKS_H

#include "code/code.h"
#include "export/perfetto_writer.h"

typedef struct PerfettoStacks PerfettoStacks;

PerfettoStacks *perfetto_stacks_new(PerfettoWriter *writer, Code *code);
void perfetto_stacks_free(PerfettoStacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfettoStacks, perfetto_stacks_free)

static inline uint64_t perfetto_stack_iid(StackId stack) { return (uint64_t)stack + 1; }

/* Defines stacks on a sequence, with the frames and mappings that they need. Going back to an
 * earlier sequence defines some of those again, which is harmless. */
void perfetto_stacks_define(PerfettoStacks *stacks, uint32_t sequence, const StackId *ids,
                            size_t count);

/* Last of all: the files, lines and inlined calls of every frame that was defined. */
void perfetto_stacks_write_symbols(PerfettoStacks *stacks);

#endif
