/* Faults that a reader must be able to trace in the HTML report. The argument picks one. */
#include "heapledger.h"
#include "truth.h"

#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unordered_map>

enum { ROUNDS = 100, ROUND_US = 4000, THREADS = 20, DEEP = 60, PINS = 1024 };

static void *kept;
static std::unordered_map<int, std::string> *g_sessions;

SITE void *take_peak() { return used(malloc(40 * MiB)); }
SITE void *take_spike() { return used(malloc(30 * MiB)); }
SITE void hum() { free(filled(100)); }

/* A brief 30 MiB that is not the peak, in a busy run. */
SITE void spike() {
  for (int round = 0; round < 2 * ROUNDS; round++) {
    void *block = round == ROUNDS / 2 ? take_peak() : round == ROUNDS ? take_spike() : nullptr;
    for (int i = 0; i < 1000; i++) hum();
    usleep(block ? 3 * ROUND_US : ROUND_US);
    free(block);
  }
}

SITE void lose_in_linker() { filled(5000); }
SITE void lose_in_tool() { filled(64); }

SITE void run_linker() {
  free(filled(96 * MiB));
  lose_in_linker();
}

SITE void run_sparse() {
  static void *buffers[PINS];
  for (void *&buffer : buffers) {
    buffer = filled(32 * KiB);
    push(&kept, 64);
  }
  for (void *buffer : buffers) free(buffer);
  heapledger_snapshot();
}

static void run_child(void (*work)()) {
  if (fork() == 0) {
    work();
    scrub_stack();
    exit(0);
  }
  wait(nullptr);
}

/* The largest child loses 5,000 bytes, a small one 64, and a third is nearly all free memory. */
SITE void build() {
  run_child(run_linker);
  run_child(lose_in_tool);
  run_child(run_sparse);
}

SITE void open_session(int id) { (*g_sessions)[id].assign(32 * KiB, 'x'); }

/* A global grows, and is gone by the scan at exit. */
SITE void cache() {
  g_sessions = new std::unordered_map<int, std::string>;
  for (int round = 0; round < ROUNDS; round++) {
    open_session(round);
    usleep(ROUND_US);
  }
  heapledger_snapshot();
  delete g_sessions;
}

SITE void map_more() {
  for (int round = 0; round < ROUNDS; round++) {
    void *pages = mmap(nullptr, MiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 1, MiB);
    hum();
    usleep(3 * ROUND_US);
  }
}

static void *serve(void *number) {
  std::string name = "worker-" + std::to_string(*static_cast<int *>(number));
  prctl(PR_SET_NAME, name.c_str());
  heapledger_scope_begin("リクエストを処理しています");
  heapledger_mark("接続を受け付けました");
  hum();
  usleep(2 * ROUND_US);
  heapledger_scope_end();
  return nullptr;
}

/* A scope on each of many threads, and marks with wide letters close together. */
SITE void lanes() {
  for (int number = 0; number < THREADS; number++) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, serve, &number) == 0);
    pthread_join(thread, nullptr);
  }
}

namespace store {
template <typename Item> struct Shelf {
  /* 316.5 KiB in all: a half, which printf rounds down. */
  __attribute__((noinline)) static void grow_twice() {
    kept = used(malloc(316 * KiB));
    kept = used(malloc(KiB / 2));
  }
};
} // namespace store

using Table = std::unordered_map<std::string, std::unordered_map<std::string, std::string>>;

SITE void deep_callee() { store::Shelf<Table>::grow_twice(); }
SITE void deep_match() { deep_callee(); }

// NOLINTNEXTLINE(misc-no-recursion): it makes the stack deep.
SITE void descend(int depth) { depth ? descend(depth - 1) : deep_match(); }

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  if (strcmp(argv[1], "spike") == 0) spike();
  if (strcmp(argv[1], "build") == 0) build();
  if (strcmp(argv[1], "cache") == 0) cache();
  if (strcmp(argv[1], "mappings") == 0) map_more();
  if (strcmp(argv[1], "lanes") == 0) lanes();
  if (strcmp(argv[1], "names") == 0) descend(DEEP);
  return 0;
}
