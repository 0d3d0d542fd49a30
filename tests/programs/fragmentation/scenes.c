/* Heaps whose fragmentation is known: scenes SCENE [WORD...]. Each scene prints "ready PID", waits
 * for a line, and prints its anonymous RSS and what a trim then gives back. The words are:
 *
 *   thread   run the scene on a second thread, and so in an arena of its own
 *   fork     let a forked child be the one that waits
 *   worker   run the scene in a forked child, whose parent grows larger and stays healthy
 *   exec     fork a child that only runs /bin/true, and wait for it
 *   pool     give the survivors a pool of their own
 *   no-huge  turn transparent huge pages off in the scene that wants them
 *   leave    exit at once
 *   linger   hold the state for a while with no trim, then free everything and exit
 *
 * flags: -O1 */
#include "truth.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { WORKERS = 3, HUGE_PAGE = 2 << 20 };

static char **words;
void *dense, *temporary, *survivors;

static bool has(const char *word) {
  for (char **given = words; *given; given++)
    if (strcmp(*given, word) == 0) return true;
  return false;
}

static char *map(size_t bytes) {
  void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(start != MAP_FAILED);
  return start;
}

SITE void survive(size_t size) {
  static char *pool;
  if (!has("pool")) {
    push(&survivors, size);
    return;
  }
  if (!pool) pool = map(4 * MiB);
  pool = (char *)memset(pool, 1, size) + size;
}

SITE void build_index(int count, size_t size) {
  for (int i = 0; i < count; i++) push(&dense, size);
}

SITE void load_rows(int count, size_t size) {
  for (int i = 0; i < count; i++) push(&temporary, size);
}

static void interleave(int survivor_count, int rows_between, size_t row_size) {
  for (int i = 0; i < survivor_count; i++) {
    load_rows(rows_between, row_size);
    survive(row_size - 8); /* The same size class, so that no allocator parts them. */
  }
}

static void pinned_pages(void) {
  build_index(12000, 800);
  interleave(10000, 15, 248);
  free_list(&temporary);
}

static void scattered_under_index(void) {
  interleave(400, 50, 2000);
  build_index(12000, 800);
  free_list(&temporary);
}

/* It outgrows one heap of a thread's arena. */
static void top_survivor(void) {
  load_rows(25000, 3000);
  survive(3000);
  free_list(&temporary);
}

static void healthy(void) {
  static void *documents[20000];
  for (long i = 0; i < 40000; i++) {
    long slot = i < 20000 ? i : i * 7919 % 20000;
    free(documents[slot]);
    documents[slot] = filled(600 + 200 * (slot % 10));
  }
}

static void untouched(void) {
  static void *volatile reserved[4];
  for (int i = 0; i < 4; i++) reserved[i] = used(malloc(1024 * MiB));
  used(memset(reserved[0], 1, 16 * MiB));
  build_index(256, 64 * KiB);
}

/* Untouched blocks inside the heap, both live and freed, lie above the survivor. */
static void survivor_under_reserves(void) {
  static void *reserved[2000];
  load_rows(10000, 3000);
  survive(3000);
  for (int i = 0; i < 2000; i++) reserved[i] = used(malloc(120 * KiB));
  for (int i = 1000; i < 1999; i++) free(reserved[i]);
  free_list(&temporary);
}

/* The buffer of stdout lands on top, and outlives all the rest. */
static void dense_then_output(void) {
  build_index(2000, 30000);
  puts("done");
  usleep(200000);
  free_list(&dense);
}

static void killed_in_second_phase(void) {
  pinned_pages();
  usleep(200000);
  load_rows(16000, 5000);
  build_index(1, 5000);
  free_list(&temporary);
  raise(SIGKILL);
}

static void raise_thresholds(void) { free(filled(12 * MiB)); }

static void run_batch(void) {
  load_rows(8000, 2000);
  free_list(&temporary);
}

static void *batch_worker(void *settled) {
  prctl(PR_SET_NAME, "batch");
  run_batch();
  settle(settled);
}

static void arena_tops(void) {
  raise_thresholds();
  for (int i = 0; i < WORKERS; i++) start_thread(batch_worker);
  run_batch();
}

static void large_blocks(void) {
  raise_thresholds();
  for (int i = 0; i < 40; i++) {
    load_rows(1, MiB);
    build_index(1, 100 * KiB);
  }
  free_list(&temporary);
}

static void cached_top(void) {
  load_rows(20000, 2000);
  void *last = filled(1000);
  free_list(&temporary);
  free(last);
}

SITE void thinned(void) {
  static void *entries[100000];
  for (int i = 0; i < 100000; i++) entries[i] = filled(300);
  for (int i = 0; i < 100000; i++)
    if (i % 10) free(entries[i]);
}

SITE void own_mapping(void) {
  static char table[8 * MiB];
  used(memset(table, 1, sizeof table));
  used(memset(map(256 * MiB), 1, 32 * MiB));
}

static void raw_mapping(void) {
  build_index(1, KiB);
  long start =
      syscall(SYS_mmap, NULL, 32 * MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(start != -1);
  used(memset((void *)start, 1, 32 * MiB));
}

static void large_tls(void) {
  static __thread char scratch[3 * MiB];
  used(memset(scratch, 1, sizeof scratch));
}

static void huge_pages(void) {
  char *start = map(64 * MiB);
  madvise(start, 64 * MiB, MADV_HUGEPAGE);
  for (size_t offset = 0; offset < 64 * MiB; offset += HUGE_PAGE) start[offset] = 1;
}

#define SCENE(name)                                                                                \
  { #name, name }
static const struct {
  const char *name;
  void (*play)(void);
} scenes[] = {SCENE(pinned_pages),
              SCENE(scattered_under_index),
              SCENE(top_survivor),
              SCENE(healthy),
              SCENE(untouched),
              SCENE(arena_tops),
              SCENE(large_blocks),
              SCENE(cached_top),
              SCENE(thinned),
              SCENE(own_mapping),
              SCENE(huge_pages),
              SCENE(dense_then_output),
              SCENE(survivor_under_reserves),
              SCENE(raw_mapping),
              SCENE(large_tls),
              SCENE(killed_in_second_phase)};

static void play(void) {
  for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
    if (has(scenes[i].name)) scenes[i].play();
}

static void *play_and_stay(void *settled) {
  play();
  settle(settled);
}

static void linger(void) {
  usleep(400000);
  free_list(&dense);
  free_list(&survivors);
}

static void run_true(void) {
  if (fork() == 0) _exit(execl("/bin/true", "true", NULL));
  REQUIRE(wait(NULL) > 0);
}

int main(int argc, char **argv) {
  (void)argc;
  words = argv + 1;
  REQUIRE(prctl(PR_SET_THP_DISABLE, !has("huge_pages") || has("no-huge"), 0, 0, 0) == 0);
  if (has("worker") && fork() != 0) {
    build_index(1000, 64 * KiB);
    return wait(NULL) < 0;
  }
  if (has("thread"))
    start_thread(play_and_stay);
  else
    play();
  if (has("fork") && fork() != 0) return wait(NULL) < 0;
  if (has("exec")) run_true();
  if (has("leave")) return 0;
  if (has("linger")) {
    linger();
    return 0;
  }
  say("resident", anonymous_rss());
  await_snapshot_then_trim();
  say("left", anonymous_rss());
  return 0;
}
