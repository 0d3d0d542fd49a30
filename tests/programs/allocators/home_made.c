/* An allocator over an array, whose entry points start with what is hard to move. Its callers rely
 * on the registers that it leaves alone. A test can give an entry point's name to one of the
 * functions that cannot be diverted. There are gaps between its segments.
 *
 * library: libearly.so
 * flags: -Wl,-z,max-page-size=65536 -Wl,--no-as-needed -learly
 * runpath: $ORIGIN
 */
#ifdef LIBRARY
#include <stdlib.h>

void *early_block;

__attribute__((constructor)) static void allocate_early(void) { early_block = malloc(77); }
#else
#include "subject.h"

enum { UNIT = 16, CLASSES = 512 };

typedef struct Header {
  size_t units;
  struct Header *next_free;
} Header;

static Header region[1 << 16] = {{.units = 1}}; /* So that it is a part of the file. */
static Header *free_lists[CLASSES], *top = region;
extern void *early_block;
char is_enabled = 1;

FRAME void *take(size_t size) {
  size_t units = size / UNIT + 2;
  if (units >= CLASSES) return NULL;
  Header *header = free_lists[units] ?: top;
  if (header == top) top += units;
  free_lists[units] = header->next_free;
  *header = (Header){units, NULL};
  return header + 1;
}

FRAME void give(void *block) {
  Header *header = (Header *)block - 1;
  memset(block, 0, (header->units - 1) * UNIT);
  header->next_free = free_lists[header->units];
  free_lists[header->units] = header;
}

#define FUNCTION(name, body)                                                                       \
  ".p2align 4\n .globl " name "\n .type " name ", %function\n" name ": .cfi_startproc\n" body      \
  "\n .cfi_endproc\n .size " name ", . - " name "\n"

#include "home_made_cpu.h"

void *pvalloc(size_t size);
void cfree(void *block);
_Bool keeps_registers(void);
_Bool keeps_wide_register(void *block);

__attribute__((used)) static void *(*choose(void))(size_t) { return take; }
void *is_chosen(size_t size) __attribute__((ifunc("choose")));

FRAME void *calloc(size_t count, size_t size) { return malloc(count * size); }

FRAME void *realloc(void *old, size_t size) {
  void *block = malloc(size);
  if (!old || !block) return block;
  size_t room = (((Header *)old)[-1].units - 1) * UNIT;
  memcpy(block, old, room < size ? room : size);
  free(old);
  return block;
}

int main(int argc, char **argv) {
  use_allocator();
  cfree(pvalloc(10));
  free(early_block);
  CHECK(keeps_registers());
  /* Enough of them that the recorder has to compress and write a buffer. */
  for (int i = 0; argc > 1 && has_wide_registers() && i < atoi(argv[1]); i++)
    CHECK(keeps_wide_register(malloc(i % 1000)));
  puts("done");
}
#endif
