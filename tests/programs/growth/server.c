/* A server whose argument says what it does besides its usual work, in which nothing grows: a table
 * that is loaded at the start, a bounded cache that keeps replacing entries, a queue that is
 * flushed time after time, and scratch blocks.
 *
 * flags: -O1 -rdynamic
 */
#include "own_clock.h"
#include "truth.h"

#include <sys/mman.h>
#include <sys/wait.h>

enum { ROUNDS = 300, REQUESTS = 100, LOADING_ROUNDS = 15, FLUSH_EVERY = 25, CACHE_SLOTS = 1500 };

static void *table, *queue, *kept, *cache[CACHE_SLOTS];
static size_t kept_bytes, kept_capacity;

SITE void load_table(void) { push(&table, 5000); }
SITE void queue_output(void) { push(&queue, 1600); }
SITE void use_scratch(void) { free(filled(500)); }

SITE void replace_entry(int request) {
  void **slot = &cache[request % CACHE_SLOTS];
  free(*slot);
  *slot = filled(1000 + (size_t)request * 7919 % 2000);
}

SITE void keep(size_t size) { push(&kept, size); }

SITE void steady(int request) { (void)request; }
SITE void unbounded(int request) {
  (void)request;
  keep(200);
}

SITE void trickle(int request) {
  if (request % REQUESTS == 0) keep(48);
}

SITE void late(int request) {
  if (request >= ROUNDS * REQUESTS * 55 / 100) keep(200);
}

SITE void plateau(int request) {
  if (request < ROUNDS * REQUESTS * 4 / 10) keep(200);
}

SITE void burst(int request) {
  if (request == ROUNDS * REQUESTS * 8 / 10)
    for (int i = 0; i < 5000; i++) keep(200);
}

/* Each flush misses a few of the blocks. */
SITE void under_sawtooth(int request) {
  static void *pending;
  if (request % 1700 == 0) free_list(&pending);
  push(request % 100 ? &pending : &kept, 200 + (size_t)request * 7919 % 400);
}

static int is_full(void) {
  kept_bytes += 40;
  if (kept_bytes <= kept_capacity) return 0;
  kept_capacity = 2 * kept_bytes;
  return 1;
}

SITE void by_realloc(int request) {
  if (is_full() || !request) kept = used(realloc(kept, kept_capacity));
}

SITE void by_copy(int request) {
  if (!is_full() && request) return;
  void *larger = zeroed(kept_capacity);
  free(kept);
  kept = larger;
}

/* Each value of `path` reaches `leaf` through another stack. */
SITE void descend(unsigned path, int depth, void (*leaf)(int));

SITE void go_left(unsigned path, int depth, void (*leaf)(int)) { descend(path, depth - 1, leaf); }

SITE void go_right(unsigned path, int depth, void (*leaf)(int)) {
  descend(path & ~(1U << 31), depth - 1, leaf);
}

SITE void descend(unsigned path, int depth, void (*leaf)(int)) {
  if (depth == 0)
    leaf((int)path);
  else if (path >> (depth - 1) & 1)
    go_right(path, depth, leaf);
  else
    go_left(path, depth, leaf);
}

SITE void spread(int request) { descend((unsigned)request, 13, unbounded); }
SITE void spread_container(int request) { descend((unsigned)request + 1, 13, by_realloc); }

SITE void replace_one(int request) {
  static void *slots[CACHE_SLOTS];
  free(slots[request % CACHE_SLOTS]);
  slots[request % CACHE_SLOTS] = filled(300);
}

SITE void spread_bounded(int request) { descend((unsigned)request, 13, replace_one); }

SITE void mappings(int request) {
  if (request % REQUESTS) return;
  REQUIRE(mmap(NULL, 64 * KiB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void serve(void (*extra)(int), unsigned pause) {
  for (int round = 0; round < ROUNDS; round++) {
    if (round % FLUSH_EVERY == 0) free_list(&queue);
    for (int request = round * REQUESTS; request < (round + 1) * REQUESTS; request++) {
      if (round < LOADING_ROUNDS) load_table();
      use_scratch();
      replace_entry(request);
      queue_output();
      extra(request);
    }
    if (pause) own_clock_sleep(pause);
  }
}

/* Frees the cache while it still allocates, as destructors do. */
static void tear_down(void) {
  for (int i = 0; kept; i++) {
    void **block = kept;
    kept = *block;
    free(block);
    if (i % 8 == 0) use_scratch();
  }
}

static int is(const char *wanted, int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (strcmp(argv[i], wanted) == 0) return 1;
  return 0;
}

#define CHOICE(name)                                                                               \
  { #name, name }
static const struct {
  const char *name;
  void (*extra)(int);
} choices[] = {CHOICE(unbounded),        CHOICE(late),           CHOICE(plateau),  CHOICE(burst),
               CHOICE(under_sawtooth),   CHOICE(by_realloc),     CHOICE(by_copy),  CHOICE(spread),
               CHOICE(spread_container), CHOICE(spread_bounded), CHOICE(mappings), CHOICE(trickle)};

int main(int argc, char **argv) {
  void (*extra)(int) = steady;
  for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
    if (is(choices[i].name, argc, argv)) extra = choices[i].extra;
  if (is("in_child", argc, argv) && fork() != 0) {
    extra = steady;
    REQUIRE(wait(NULL) > 0);
  }
  unsigned pause = is("for_seconds", argc, argv) ? 5000 : 1000;
  serve(extra, is("hurried", argc, argv) ? 0 : pause);
  if (is("flush", argc, argv)) free_list(&kept);
  if (is("then_idle", argc, argv)) own_clock_sleep(1000000);
  if (is("then_wait", argc, argv)) {
    char line[16];
    say("ready", getpid());
    REQUIRE(read(STDIN_FILENO, line, sizeof line) >= 0);
  }
  if (is("tear_down", argc, argv)) tear_down();
  if (is("free_all", argc, argv)) free_list(&kept);
  use_scratch();
  return 0;
}
