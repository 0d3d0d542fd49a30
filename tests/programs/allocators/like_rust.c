/* It imports and says what a Rust program does. Its allocator calls no other. It exports
 * nothing, so its hash table is empty.
 *
 * flags: -fno-pie -no-pie -lgcc_s
 */
#include "host.h"

#include <signal.h>
#include <unwind.h>

const char source[] = "library/std/src/rt.rs";

int main(int argc, char **argv) {
  stack_t stack;
  CHECK(sigaltstack(NULL, &stack) == 0);
  if (argc > 1) await_line();
  if (argc > 2) puts(_Unwind_GetLanguageSpecificData((void *)argv));
  puts("done");
}
