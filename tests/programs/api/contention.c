/* Threads create and destroy pools at once, while a timer's handler opens scopes and the main
 * thread flushes and forks. */
#include "heapledger.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORK = 1, HANDLER = 2, THREADS = 4, ROUNDS = 5000, FORKS = 10 };

static void on_timer(int number) {
  (void)number;
  heapledger_category_push(HANDLER);
  heapledger_scope_begin("timer");
  heapledger_scope_end();
  heapledger_category_pop();
}

static void serve_request(size_t bytes) {
  heapledger_category_push(WORK);
  heapledger_heap pool = heapledger_heap_create("request", HEAPLEDGER_NO_HEAP, 0);
  heapledger_heap_allocate(pool, (void *)16, bytes);
  heapledger_heap_destroy(pool);
  heapledger_category_pop();
}

static void *serve(void *unused) {
  for (int round = 0; round < ROUNDS; round++) serve_request(7);
  return unused;
}

int main(void) {
  heapledger_category_declare(WORK, 0, "Work");
  heapledger_category_declare(HANDLER, 0, "Handler");
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, serve, NULL);
  for (int i = 0; i < FORKS; i++) {
    heapledger_flush();
    if (fork() == 0) {
      serve_request(9);
      _exit(0);
    }
    wait(NULL);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  return 0;
}
