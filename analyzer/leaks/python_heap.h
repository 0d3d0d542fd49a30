/* How CPython holds its objects, where that differs from what the pointers of a scan suggest.
 *
 * Its collector keeps every container in a list, which holds nothing. A container that no root
 * reaches is garbage if the pointers to it explain its count of references, and the collector will
 * free it. If they do not, a reference was lost. */
#ifndef HEAPLEDGER_LEAKS_PYTHON_HEAP_H
#define HEAPLEDGER_LEAKS_PYTHON_HEAP_H

#include "leaks/pointer_graph.h"
#include "leaks/roots.h"

typedef struct PythonHeap PythonHeap;

/* NULL unless the process has an interpreter that was read. */
PythonHeap *python_heap_new(const ProcessState *state, const BlockIndex *index,
                            const ScanInfo *info);
void python_heap_free(PythonHeap *heap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PythonHeap, python_heap_free)

/* The module's global that the word at `source` is, or NULL. Ask in order of address. */
const Root *python_heap_global(PythonHeap *heap, uint64_t source);

/* Counts a pointer between two blocks. Returns false if it only links the collector's list, or is
 * left in a spare slot of a list or in the cache of an instruction. */
bool python_heap_count(PythonHeap *heap, Pointer pointer, Node source, Node target);

/* Whether Python holds blocks like that one by such an address inside them. */
bool python_heap_holds_firmly(PythonHeap *heap, Node target, uint64_t address);

/* Adds a last root to the finished graph, if there are blocks that only the interpreter's own ways
 * explain: garbage, or all that it left when it shut down. */
void python_heap_add_root(PythonHeap *heap, PointerGraph *graph, GArray *roots);

#endif
