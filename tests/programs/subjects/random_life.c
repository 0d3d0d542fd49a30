/* usage: random_life SEED STEPS [busy]
 *
 * A seeded random life with all that an index must carry across a stop: threads, children that
 * outlive a step, mappings, a pool, categories, marks and scans. It waits for a line after each
 * step. With "busy", two threads allocate all the while. */
#include "heapledger.h"
#include "host.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { SLOTS = 2000, PAGE = 4096, MAPPINGS = 8, POOL_BLOCKS = 64, POOL_BLOCK_BYTES = 32 };
enum { TEXTURES = 1, MOST_ROUNDS = 20000 };

SITE(parse)
SITE(render)
SITE(remember)
SITE(lose)
SITE(in_background)

static void *slots[SLOTS];
static char *mappings[MAPPINGS];
static unsigned seed;
static atomic_bool is_ending;

static unsigned below(unsigned limit) { return (unsigned)rand_r(&seed) % limit; }

static void *shuffle(void *name) {
  if (name) pthread_setname_np(pthread_self(), name);
  for (unsigned rounds = below(MOST_ROUNDS); rounds > 0; rounds--) {
    void **slot = &slots[below(SLOTS)];
    size_t size = 1 + below(below(50) ? 300 : 200000);
    if (below(5) == 0) {
      *slot = realloc(*slot, size);
      continue;
    }
    free(*slot);
    *slot = below(2) ? parse(size) : below(3) ? render(size) : remember(size);
  }
  return NULL;
}

static void remap(void) {
  char **mapping = &mappings[below(MAPPINGS)];
  if (*mapping) CHECK(munmap(*mapping + (size_t)below(8) * PAGE, PAGE) == 0);
  *mapping =
      mmap(NULL, (size_t)8 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void fill_pool(heapledger_heap pool) {
  char *backing = remember((size_t)POOL_BLOCKS * POOL_BLOCK_BYTES);
  if (below(2)) heapledger_heap_reset(pool);
  heapledger_heap_backing(pool, backing);
  for (size_t i = below(POOL_BLOCKS); i > 0; i--)
    heapledger_heap_allocate(pool, backing + i * POOL_BLOCK_BYTES, POOL_BLOCK_BYTES);
}

/* The child works at once, and again when its parent closes the pipe. */
static int start_child(void) {
  int release[2], done[2];
  char byte = 0;
  CHECK(pipe(release) == 0 && pipe(done) == 0);
  if (fork() == 0) {
    close(release[1]);
    shuffle(NULL);
    CHECK(write(done[1], &byte, 1) == 1 && read(release[0], &byte, 1) == 0);
    shuffle(NULL);
    exit(0);
  }
  CHECK(read(done[0], &byte, 1) == 1);
  close(release[0]);
  close(done[0]);
  close(done[1]);
  return release[1];
}

static void end_child(int release) {
  if (release >= 0) CHECK(close(release) == 0 && wait(NULL) > 0);
}

static void act(heapledger_heap pool, int *child) {
  static char names[][8] = {"reader", "writer"};
  switch (below(9)) {
  case 0: pthread_join(start_thread(shuffle, names[below(2)]), NULL); break;
  case 1: remap(); break;
  case 2: fill_pool(pool); break;
  case 3: heapledger_mark("tick"); break;
  case 4: heapledger_snapshot(); break;
  case 5: lose(1 + below(100)); break;
  case 6:
    end_child(*child);
    *child = below(3) ? start_child() : -1;
    break;
  case 7:
    heapledger_category_push(TEXTURES);
    shuffle(NULL);
    heapledger_category_pop();
    break;
  default: shuffle(NULL);
  }
}

static void *stay_busy(void *unused) {
  static void *_Atomic passed;
  while (!is_ending) {
    for (int i = 0; i < 100; i++) free(atomic_exchange(&passed, in_background(48)));
    usleep(1000);
  }
  return unused;
}

int main(int count, char **arguments) {
  seed = (unsigned)strtoul(arguments[1], NULL, 10);
  heapledger_category_declare(TEXTURES, 0, "Textures");
  heapledger_heap pool = heapledger_heap_create("nodes", 0, 0);
  pthread_t busy[2];
  for (int i = 0; i < 2 && count > 3; i++) busy[i] = start_thread(stay_busy, NULL);
  int child = -1;
  for (long steps = strtol(arguments[2], NULL, 10); steps > 0; steps--) {
    for (unsigned acts = below(6); acts > 0; acts--) act(pool, &child);
    await_line();
  }
  end_child(child);
  is_ending = true;
  for (int i = 0; i < 2 && count > 3; i++) pthread_join(busy[i], NULL);
  return 0;
}
