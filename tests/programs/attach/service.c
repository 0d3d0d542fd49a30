/* A service with a cache and a leak from its start. Each line of its input names a piece of work,
 * after which it says "done". With an argument it does one piece and exits.
 *
 * flags: -ldl -fno-plt -Wl,-z,relro,-z,now
 * library: libplugin.so
 */
#include "truth.h"

#ifdef LIBRARY

void lose_in_plugin(void) { filled(2200); }

#else

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>

static void *cache, *farewells;
static void **sessions;
static void (*volatile *stored_free)(void *);
static char *self;

enum { ROWS = 500, ROW_BYTES = 8000 };
static void *rows[ROWS];

static void free_farewells(void) { free_list(&farewells); }

SITE void start_up(void) {
  sessions = zeroed(sizeof *sessions);
  stored_free = (void *)zeroed(sizeof *stored_free);
  *stored_free = free;
  atexit(free_farewells);
  for (int i = 0; i < 200; i++) {
    push(&cache, 1000);
    if (i % 40 == 0) filled(2008);
  }
}

SITE void parse_requests(void) {
  for (int i = 0; i < 5000; i++) free(filled(16 + i % 500));
}

SITE void lose_replies(void) {
  for (int i = 0; i < 30; i++) filled(700);
}

/* These are held only through a block from the start. */
SITE void keep_sessions(void) {
  for (int i = 0; i < 20; i++) push(sessions, 400);
}

SITE void free_past_hooks(void) {
  void *blocks[100];
  for (int i = 0; i < 100; i++) blocks[i] = filled(90);
  for (int i = 0; i < 100; i++) (*stored_free)(blocks[i]);
}

/* For over a second, which is the least that growth is judged on. */
SITE void churn(void) {
  for (size_t i = 0; i < ROWS; i++) {
    free(rows[i]);
    rows[i] = filled(ROW_BYTES);
    usleep(2500);
  }
}

/* Its sizes do not compress. */
SITE void scatter(void) {
  for (int i = 0; i < 50000; i++) free(used(malloc((size_t)random() % 60000)));
}

SITE void lose_in_child(void) { filled(7500); }

SITE void lose_after_exec(void) { filled(3300); }

static void reap(pid_t child) {
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void start_children(void) {
  char *arguments[] = {self, "once", NULL};
  pid_t child = fork();
  if (child == 0) {
    lose_in_child();
    scrub_stack();
    exit(0);
  }
  reap(child);
  if ((child = fork()) == 0) _exit(execve(self, arguments, (char *[]){NULL}));
  reap(child);
  REQUIRE(posix_spawn(&child, self, NULL, NULL, arguments, environ) == 0);
  reap(child);
  char command[4096];
  snprintf(command, sizeof command, "'%s' once", self);
  REQUIRE(system(command) == 0);
}

static void start_worker(void) {
  pid_t child = fork();
  if (child) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  admit_any_tracer();
  say("worker", getpid());
  for (;;) pause();
}

static void use_plugin(void) {
  void *plugin = used(dlopen(BUILD_DIR "/libplugin.so", RTLD_LAZY));
  ((void (*)(void))used(dlsym(plugin, "lose_in_plugin")))();
  dlclose(plugin);
}

static void obey(char command) {
  switch (command) {
  case 'w': parse_requests(), lose_replies(), keep_sessions(); break;
  case 'e': free_list(&cache); break;
  case 't':
    for (size_t i = 0; i < ROWS; i++) rows[i] = filled(ROW_BYTES);
    break;
  case 's': scatter(); break;
  case 'r': churn(); break;
  case 'b': free_past_hooks(); break;
  case 'c': start_children(); break;
  case 'f': start_worker(); break;
  case 'p': use_plugin(); break;
  case 'a': push(&farewells, 5000); break;
  case 'm': say("malloc", (long)malloc), say("symbol", (long)dlsym(RTLD_DEFAULT, "malloc")); break;
  default: break;
  }
}

int main(int argc, char **argv) {
  self = argv[0];
  if (argc > 1) {
    lose_after_exec();
    scrub_stack();
    return 0;
  }
  start_up();
  scrub_stack();
  admit_any_tracer();
  say("ready", getpid());
  for (char command; read(STDIN_FILENO, &command, 1) == 1; scrub_stack())
    if (command == '\n')
      say("done", 0);
    else
      obey(command);
  return 0;
}

#endif
