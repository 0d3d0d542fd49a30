/* The program defines malloc itself, which the recorder is told to leave alone.
 *
 * env: HEAPLEDGER_NO_PATCH=1
 * expect: warning alone
 */
#include "host.h"

enum { HEADER = 16 };

static _Alignas(HEADER) char arena[1 << 22];
static size_t used;

FRAME void *malloc(size_t size) {
  char *block = arena + used + HEADER;
  used += HEADER + (size + HEADER - 1) / HEADER * HEADER;
  return used <= sizeof arena ? block : NULL;
}

void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) {
  return old ? memmove(malloc(size), old, size) : malloc(size);
}
void free(void *block) { (void)block; }

int main(void) { puts(strdup("from my own arena")); }
