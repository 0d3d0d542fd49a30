/* Prints what a program can see of its signals, limits, children and loader errors, before and
 * after enough work to flush the recorder's buffers.
 *
 * expect: live result<main 111
 */
#include "host.h"
#include <sys/resource.h>
#include <sys/stat.h>

SITE(result)

static void print_signals(void) {
  sigset_t blocked, pending;
  CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    printf("%d%d%d ", action.sa_handler != SIG_DFL, sigismember(&blocked, number),
           sigismember(&pending, number));
  }
  stack_t alternate;
  CHECK(sigaltstack(NULL, &alternate) == 0);
  printf("\nalternate stack: %d\n", alternate.ss_flags);
}

static void print_state(void) {
  print_signals();
  for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
    struct rlimit limit;
    CHECK(getrlimit(resource, &limit) == 0);
    printf("%lu ", limit.rlim_cur);
  }
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancel_state);
  printf("\numask %o, cancel state %d, child %d\n", umask(0777), cancel_state,
         waitpid(-1, NULL, WNOHANG | __WALL));
}

int main(void) {
  CHECK(errno == 0 && dlerror() == NULL);
  print_state();
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGCHLD);
  sigaddset(&held, SIGXFSZ);
  CHECK(sigprocmask(SIG_BLOCK, &held, NULL) == 0 && raise(SIGXFSZ) == 0);
  CHECK(dlsym(RTLD_DEFAULT, "no_such_symbol") == NULL);
  churn_blocks(100000);
  CHECK(dlerror() != NULL);
  result(111);
  print_state();
}
