/* `cut_off HOW WHO` has many threads that each hold a block on their stack, and leaks nothing. As
 * soon as its first thread is traced, its last ends the image, by `exit`, `kill`, `exec` or
 * `raw-exec`. WHO is `exit` if the scan is to be that at its own exit, or else `snapshot`. */
#include "pauses.h"

#include <signal.h>
#include <sys/syscall.h>

enum { HOLDERS = 100 };

static atomic_int first_holder;

static void *hold(void *settled) {
  void *volatile block = filled(1000);
  if (!first_holder) first_holder = gettid();
  if (block) settle(settled);
  return NULL;
}

static bool is_traced(int status_fd) {
  char text[4096] = "";
  REQUIRE(pread(status_fd, text, sizeof text - 1, 0) > 0);
  return !strstr(text, "TracerPid:\t0\n");
}

static void *cut_off(void *how) {
  char path[64];
  snprintf(path, sizeof path, "/proc/self/task/%d/status", first_holder);
  int status_fd = open(path, O_RDONLY);
  while (!is_traced(status_fd)) continue;
  char *arguments[] = {"/bin/true", NULL};
  if (strcmp(how, "exit") == 0) exit(0);
  if (strcmp(how, "kill") == 0) kill(getpid(), SIGTERM);
  if (strcmp(how, "exec") == 0) execv(arguments[0], arguments);
  if (strcmp(how, "raw-exec") == 0) syscall(SYS_execve, arguments[0], arguments, environ);
  return NULL;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  for (int i = 0; i < HOLDERS; i++) start_thread(hold);
  pthread_detach(start(cut_off, argv[1])); /* It may end first, and would then be a leak. */
  usleep(5000);
  if (strcmp(argv[2], "snapshot") == 0) be_paused(1, argv);
  return 0;
}
