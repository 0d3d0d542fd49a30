/* At each line of its input it keeps and loses some more. Freed blocks fill glibc's caches, on two
 * threads, and its heap holds a secret. With `corrupt`, it overwrites a chunk's header. */
#include "truth.h"

enum { KEPT = 1000, LOST = 100, CACHED = 50 };

struct {
  long requests;
  void *log;
} g_server;
void *g_table, *g_secret;

SITE void fill_caches(void) {
  void *blocks[CACHED];
  for (int i = 0; i < CACHED; i++) blocks[i] = filled(40);
  for (int i = 0; i < CACHED; i++) free(blocks[i]);
}

SITE void serve(void) {
  for (int i = 0; i < KEPT; i++) push(&g_server.log, 296);
  for (int i = 0; i < LOST; i++) filled(1000);
  fill_caches();
}

static void *work(void *settled) {
  fill_caches();
  settle(settled);
}

int main(int argc, char **argv) {
  disable_huge_pages();
  admit_any_tracer();
  g_table = filled(4 * MiB);
  g_secret = used(strdup("correct horse battery staple"));
  start_thread(work);
  if (argc > 1 && strcmp(argv[1], "corrupt") == 0) ((volatile long *)used(filled(100)))[-1] = 7777;
  char line[16];
  do {
    serve();
    scrub_stack();
    say("ready", getpid());
  } while (read(STDIN_FILENO, line, sizeof line) > 0);
}
