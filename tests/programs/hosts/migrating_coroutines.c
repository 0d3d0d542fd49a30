/* A coroutine is resumed by one thread after another. Then its stack is unmapped while suspended,
 * and a different coroutine gets a smaller one in its place. What the recorder remembers of a stack
 * that has gone must be neither read nor shown.
 *
 * flags: -Wno-infinite-recursion
 * expect: live in_task<descend<first_task 1100
 * expect: live in_task<descend<second_task 1300
 * expect: live between<resume 1400
 * expect: live between<descend 0
 */
#include "host.h"
#include <ucontext.h>

SITE(in_task)
SITE(between)

static ucontext_t scheduler, task;

FRAME static void descend(int depth, size_t size) {
  char frame[4096];
  keep(frame);
  if (depth) {
    descend(depth - 1, size);
    return;
  }
  for (;;) {
    in_task(size);
    swapcontext(&task, &scheduler);
  }
}

FRAME static void first_task(void) { descend(20, 11); }
FRAME static void second_task(void) { descend(2, 13); }

FRAME static void *resume(void *unused) {
  swapcontext(&scheduler, &task);
  between(7);
  return unused;
}

static void run_task(void (*body)(void), size_t size) {
  void *stack = guarded_stack(size);
  getcontext(&task);
  task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  makecontext(&task, body, 0);
  for (int i = 0; i < 5; i++) {
    pthread_join(start_thread(resume, NULL), NULL);
    resume(NULL);
  }
  CHECK(munmap(stack, size) == 0);
}

int main(void) {
  for (int i = 0; i < 10; i++) {
    run_task(first_task, 128 * 1024);
    run_task(second_task, 32 * 1024);
  }
  puts("all resumed");
}
