/* tcmalloc has its own operator new, and uses it while it sets itself up. Each block counts once.
 *
 * needs: -l:libtcmalloc_minimal.so.4
 * expect: live plain<work 200
 * expect: live array<work 400
 * expect: live nothrow<work 600
 * expect: live aligned<work 1024
 * expect: live zeroed<work 800
 * expect: allocations 90000
 */
#include "every_new.h"

extern "C" int MallocExtension_GetOwnership(const void *block);

enum { OWNED = 1 };

static bool served_here(void *block) { return MallocExtension_GetOwnership(block) == OWNED; }

int main() { use_every_new(); }
