/* Inlined functions have no frame, yet belong in the stack. Here each call is the last instruction
 * of its inlined function, so looking up the return address instead of the call blames the
 * neighbour.
 *
 * expect: live reserve<add_name<build_record<main 111
 * expect: live reserve<add_photo<build_record<main 222
 * expect: live out_of_line<add_notes<build_record<main 333
 * expect: live add_name 111
 * expect: live add_photo 222
 */
#include "host.h"

SITE(out_of_line)

INLINE void reserve(size_t size) { keep(malloc(size)); }
INLINE void add_name(void) { reserve(111); }
INLINE void add_photo(void) { reserve(222); }
INLINE void add_notes(void) { out_of_line(333); }

FRAME static void build_record(void) {
  add_name();
  add_photo();
  add_notes();
}

int main(void) {
  build_record();
  puts("built");
}
