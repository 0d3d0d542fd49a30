/* glibc's list holds every open stream, but those that pile up and are dropped are lost.
 *
 * expect: drop_file       lost           *
 * expect: read_dropped    indirect       *
 * expect: drop_descriptor lost           *
 * expect: drop_pipe       lost           *
 * expect: drop_memory     lost|indirect  *
 * expect: drop_directory  lost           *
 * expect: keep_file       reachable      *
 * expect: wrap_file       reachable      *
 * expect: open_log        reachable      *
 */
#include "truth.h"

#include <dirent.h>

enum { STREAMS = 8 };
static FILE *volatile kept[STREAMS], *volatile wrappers[STREAMS];

SITE FILE *drop_file(void) { return used(fopen("/dev/zero", "r")); }
SITE void read_dropped(FILE *file) { REQUIRE(fgetc(file) == 0); }
SITE void drop_descriptor(void) { used(fdopen(dup(STDERR_FILENO), "w")); }
SITE void drop_pipe(void) { used(popen(":", "r")); } // NOLINT(cert-env33-c)
SITE void drop_memory(void) { used(fmemopen(NULL, 100, "w+")); }
SITE void drop_directory(void) { used(opendir("/")); }
SITE FILE *keep_file(void) { return used(fopen("/dev/null", "r")); }
SITE FILE *wrap_file(void) {
  return used(fopencookie(keep_file(), "r", (cookie_io_functions_t){0}));
}
SITE void open_log(void) { REQUIRE(fputs("started\n", used(fopen("/dev/null", "w"))) >= 0); }

SITE void work(void) {
  open_log();
  for (volatile int i = 0; i < STREAMS; i++) {
    read_dropped(drop_file());
    kept[i] = keep_file();
    drop_descriptor();
    drop_pipe();
    wrappers[i] = wrap_file();
    drop_memory();
    drop_directory();
  }
}

int main(void) {
  work();
  scrub_stack();
  return 0;
}
