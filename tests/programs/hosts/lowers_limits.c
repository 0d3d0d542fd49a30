/* Like a sandbox, it lowers one of its own limits part of the way through, and then starts a thread
 * and a child. It must not get SIGXFSZ or lose memory that it could have had.
 *
 * run: files
 * run: size
 * run: memory
 * allow: incomplete
 * expect: live before<main 111
 * expect: live after<work 444
 */
#include "host.h"
#include <sys/resource.h>

SITE(before)
SITE(after)

static pthread_barrier_t lowered;

FRAME static void work(void) {
  churn_blocks(100000);
  after(222);
}

static void *work_once_lowered(void *unused) {
  pthread_barrier_wait(&lowered);
  work();
  return unused;
}

static void lower(int resource, rlim_t limit) {
  CHECK(setrlimit(resource, &(struct rlimit){limit, limit}) == 0);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  before(111);
  pthread_barrier_init(&lowered, NULL, 2);
  pthread_t thread = start_thread(work_once_lowered, NULL);
  if (same(argv[1], "files")) lower(RLIMIT_NOFILE, 0);
  if (same(argv[1], "size")) lower(RLIMIT_FSIZE, 0);
  if (same(argv[1], "memory")) lower(RLIMIT_AS, 1 << 20);
  pthread_barrier_wait(&lowered);
  pthread_join(thread, NULL);

  pid_t child = fork();
  if (child == 0) {
    work();
    _exit(0);
  }
  printf("the child gave %d\n", wait_for(child));
}
