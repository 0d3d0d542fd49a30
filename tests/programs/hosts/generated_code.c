/* Like a JIT compiler, it calls the allocator from code in no module, rewrites that code with
 * another frame size, and unmaps it. Stacks may stop there, but the blocks count.
 *
 * expect: live under_generated<callback 2200
 * expect: live afterwards<main 700
 */
#include "generated_cpu.h"
#include "host.h"

SITE(under_generated)
SITE(afterwards)

enum { PAGE = 4096 };

/* With protection keys this cannot be read, which libgcc's unwinder tries. */
static int code_protection = PROT_EXEC;

FRAME static void callback(void) { under_generated(11); }

FRAME static void generate_and_call(unsigned char *page, unsigned char words) {
  const Code code = CODE_WITH_FRAME_OF(words);
  CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
  memcpy(page, code, sizeof code);
  __builtin___clear_cache((char *)page, (char *)page + sizeof code);
  CHECK(mprotect(page, PAGE, code_protection) == 0);
  ((void (*)(void (*)(void)))page)(callback);
}

int main(void) {
  if (getenv("READABLE_CODE")) code_protection |= PROT_READ;
  for (int i = 0; i < 100; i++) {
    unsigned char *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    generate_and_call(page, 0);
    generate_and_call(page, 12);
    CHECK(munmap(page, PAGE) == 0);
    afterwards(7);
  }
  puts("all returned");
}
