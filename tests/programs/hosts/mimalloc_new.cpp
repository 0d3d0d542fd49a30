/* mimalloc's operator new and delete are aliases of its own entry points. Each block counts once.
 *
 * needs: -lmimalloc
 * expect: live plain<work 200
 * expect: live array<work 400
 * expect: live nothrow<work 600
 * expect: live aligned<work 1024
 * expect: live zeroed<work 800
 * expect: allocations 90000
 */
#include "every_new.h"

extern "C" bool mi_is_in_heap_region(const void *block);

static bool served_here(void *block) { return mi_is_in_heap_region(block); }

int main() { use_every_new(); }
