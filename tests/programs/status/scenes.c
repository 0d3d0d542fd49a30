/* Programs that are healthy, and programs whose trouble is easy to miss. usage: scenes NAME
 *
 * flags: -rdynamic
 */
#include "heapledger.h"
#include "host.h"
#include "own_clock.h"

#include <sys/mman.h>
#include <sys/wait.h>

enum { ROUNDS = 300, ROUND_US = 5000, STEP_BYTES = 64 << 10, ROWS = 8000, ROW_BYTES = 4000 };

void *kept[ROWS], *rows[ROWS];
static char *range;
static size_t leaped;

static void *filled(size_t bytes) { return memset(malloc(bytes), 1, bytes); }

static char *map(size_t bytes, int sharing) {
  char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) abort();
  return pages;
}

static void serve(void (*handle)(size_t round), int allocates) {
  for (size_t round = 0; round < ROUNDS; round++) {
    if (allocates) free(filled(300));
    handle(round);
    own_clock_sleep(ROUND_US);
  }
}

FRAME static void use_scratch(size_t round) {
  munmap(memset(map(STEP_BYTES, MAP_PRIVATE), (int)round, STEP_BYTES), STEP_BYTES);
}

FRAME static void keep_mapping(size_t round) {
  memset(map(STEP_BYTES, MAP_SHARED), (int)round, STEP_BYTES);
}

FRAME static void warm_up(size_t round) {
  if (round < ROUNDS / 4) keep_mapping(round);
}

static void run_timers(void) {
  for (int i = 0; i < ROUNDS / 2; i++) {
    free(filled(300));
    own_clock_sleep(2 * ROUND_US);
  }
}

FRAME static void keep_mapping_busily(size_t round) {
  for (int i = 0; i < 100; i++) free(filled(300));
  keep_mapping(round);
}

FRAME static void bump(size_t round) { memset(range + round * STEP_BYTES, 1, STEP_BYTES); }

/* A collected heap: it grows by uneven leaps, ever more slowly, and is unmapped on the way out. */
FRAME static void leap(size_t round) {
  for (size_t step = 0; round % 60 == 0 && step < 80 - round / 6; step++) bump(leaped++);
}

static void slowing_bump(void) {
  serve(leap, 1);
  munmap(range, (size_t)ROUNDS * STEP_BYTES);
  for (int i = 0; i < 10; i++) free(filled(300)), own_clock_sleep(ROUND_US);
}

FRAME static void keep_block(size_t round) { kept[round] = filled(STEP_BYTES); }

FRAME static void keep_linked(size_t round) {
  void **block = (void **)filled(STEP_BYTES);
  *block = kept[round];
  kept[round] = block;
}

static void map_at_last(size_t round) {
  if (round > ROUNDS - ROUNDS / 15) keep_mapping(round);
}

FRAME static void lose_block(size_t round) { filled(STEP_BYTES + round); }

static void keep_at_last(size_t round) {
  if (round > ROUNDS - ROUNDS / 10) keep_block(round);
}

static heapledger_heap pool;

FRAME static void keep_in_pool(size_t round) {
  heapledger_heap_allocate(pool, kept[round] = filled(STEP_BYTES), STEP_BYTES);
}

FRAME static void lose_uploads(void) {
  for (int i = 0; i < ROUNDS; i++) filled(STEP_BYTES);
}

FRAME static void fragment(void) {
  for (int i = 0; i < ROWS; i++) {
    rows[i] = filled(ROW_BYTES);
    if (i % 4 == 3) kept[i] = filled(64);
  }
  for (int i = 0; i < ROWS; i++) free(rows[i]);
}

#define TEN_TIMES(code) code code code code code code code code code code

/* Each test allocates from a place of its own. */
static void run_suite(void (*fixture)(size_t round)) {
#define ONE_TEST free(malloc(1)), fixture(0), own_clock_sleep(ROUND_US);
  TEN_TIMES(TEN_TIMES(ONE_TEST ONE_TEST ONE_TEST ONE_TEST))
}

static void await_test(void) {
  await_line();
  own_clock_catch_up();
}

static void retitle(char **argv) {
  strncpy(argv[0], "up: master /etc/up.conf", strlen(argv[0]));
  if (fork() == 0) free(filled(1));
  wait(NULL);
}

int main(int argc, char **argv) {
  const char *scene = argc > 1 ? argv[1] : "";
  range = map((size_t)ROUNDS * STEP_BYTES, strcmp(scene, "shared") == 0 ? MAP_SHARED : MAP_PRIVATE);
  if (strcmp(scene, "healthy") == 0) {
    memset(range, 1, (size_t)ROUNDS * STEP_BYTES);
    serve(use_scratch, 1);
  }
  if (strcmp(scene, "mappings") == 0) serve(keep_mapping, 1);
  for (size_t i = 0; i < ROUNDS && strcmp(scene, "mappings_at_once") == 0; i++) keep_mapping(i);
  for (size_t i = 0; i < 10 && strcmp(scene, "leak_at_once") == 0; i++) lose_block(i);
  if (strcmp(scene, "last_mappings") == 0) serve(map_at_last, 1);
  if (strcmp(scene, "last_blocks") == 0) serve(keep_at_last, 1);
  if (strcmp(scene, "restart") == 0) {
    serve(lose_block, 1);
    execl(argv[0], argv[0], NULL);
  }
  if (strcmp(scene, "slowing_bump") == 0) slowing_bump();
  if (strcmp(scene, "warm_up") == 0) serve(warm_up, 1);
  if (strcmp(scene, "mappings_then_timers") == 0) {
    serve(keep_mapping_busily, 1);
    run_timers();
  }
  if (strcmp(scene, "tidy_suite") == 0) run_suite(use_scratch);
  if (strcmp(scene, "untidy_suite") == 0) run_suite(keep_mapping);
  if (strcmp(scene, "caching_suite") == 0) run_suite(keep_linked);
  if (strcmp(scene, "compiler") == 0) {
    free(malloc((size_t)4 * ROUNDS * STEP_BYTES));
    run_suite(keep_linked);
  }
  if (strcmp(scene, "cache") == 0) serve(keep_block, 1);
  if (strcmp(scene, "bump") == 0 || strcmp(scene, "shared") == 0) serve(bump, 1);
  if (strcmp(scene, "silent") == 0) serve(bump, 0);
  if (strcmp(scene, "pool") == 0) {
    pool = heapledger_heap_create("entries", HEAPLEDGER_MALLOC_HEAP, 0);
    serve(keep_in_pool, 1);
  }
  if (strcmp(scene, "leak_later") == 0) {
    await_test();
    lose_uploads();
    await_test();
  }
  if (strcmp(scene, "fragment_later") == 0) {
    await_test();
    fragment();
    serve(use_scratch, 1);
  }
  if (strcmp(scene, "title") == 0) retitle(argv);
}
