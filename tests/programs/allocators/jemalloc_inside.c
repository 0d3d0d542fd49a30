/* jemalloc is linked into the program.
 *
 * needs: -l:libjemalloc_pic.a
 * flags: -lm
 */
#include "subject.h"

int main(void) {
  use_allocator();
  puts("done");
}
