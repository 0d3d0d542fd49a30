/* The one symbol through which programs reach the API. */
#include "api/calls.h"
#include "common/format/records.h"
#include "common/os/compiler.h"

#define HEAPLEDGER_DISABLE /* Only the table's type is wanted. */
#include "heapledger.h"

_Static_assert(HEAPLEDGER_MALLOC_HEAP == HEAP_MALLOC && HEAPLEDGER_MMAP_HEAP == HEAP_MMAP,
               "programs pass the format's heap ids");
_Static_assert(sizeof(struct heapledger_calls_1_) == 19 * sizeof(void *), "the table is frozen");

EXPORT const struct heapledger_calls_1_ heapledger_api_1 = {
    .category_declare = api_category_declare,
    .category_push = api_category_push,
    .category_pop = api_category_pop,
    .label_push = api_label_push,
    .label_pop = api_label_pop,
    .heap_create = api_heap_create,
    .heap_destroy = api_heap_destroy,
    .heap_backing = api_heap_backing,
    .heap_allocate = api_heap_allocate,
    .heap_free = api_heap_free,
    .heap_reset = api_heap_reset,
    .mark = api_mark,
    .counter = api_counter,
    .scope_begin = api_scope_begin,
    .scope_end = api_scope_end,
    .start = api_start,
    .stop = api_stop,
    .flush = api_flush,
    .snapshot = api_snapshot,
};
