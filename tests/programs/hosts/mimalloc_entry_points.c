/* Mixes the shared mimalloc's own entry points with malloc and free, and destroys a heap.
 *
 * needs: -lmimalloc
 * expect: live plain 0
 * expect: live zeroed<main 60
 * expect: live aligned<main 100
 * expect: live copied<main 6
 * expect: live moved<main 6000
 * expect: live in_heap<main 500
 */
#include "host.h"

#include <mimalloc.h>

SITE(plain)

FRAME static void *zeroed(void) { return keep(mi_calloc(3, 20)); }
FRAME static void *aligned(void) { return keep(mi_malloc_aligned(100, 4096)); }
FRAME static void *copied(void) { return keep(mi_strdup("hello")); }
FRAME static void *moved(void *block) { return keep(mi_recalloc_aligned(block, 2, 3000, 64)); }
FRAME static void *in_heap(mi_heap_t *heap) { return keep(mi_heap_malloc(heap, 500)); }

int main(void) {
  free(zeroed());
  mi_free(plain(10));
  mi_free_size(plain(20), 20);
  mi_free_aligned(aligned(), 4096);
  CHECK(mi_reallocf(plain(30), SIZE_MAX / 4) == NULL);
  zeroed(), aligned(), copied(), moved(plain(40));

  mi_heap_t *destroyed = mi_heap_new();
  for (int i = 0; i < 1000; i++) in_heap(destroyed);
  mi_heap_destroy(destroyed);
  mi_heap_t *deleted = mi_heap_new();
  in_heap(deleted);
  mi_heap_delete(deleted);
}
