/* Something for every view of the HTML report, with its argument in every name that it can give.
 *
 * It keeps a 2 MiB index, loses 3 heads of 1,000 bytes that hold 5,000 each, peaks with 8 MiB of
 * scratch, grows a log, and leaves 64-byte blocks pinning 32 MiB at its snapshot. */
#include "heapledger.h"
#include "truth.h"

enum { CACHE = 1, INDEX, NAMED, PAUSE_US = 12000, LOG_ROUNDS = 100, PINS = 512 };

static void *kept_index, *request_log, *pins;

SITE void build_index(void) {
  heapledger_category_push(INDEX);
  for (int i = 0; i < 512; i++) push(&kept_index, 4 * KiB);
  heapledger_category_pop();
}

SITE void *make_payload(void) { return filled(5000); }

/* The test gives it a name of markup. */
SITE void lose_head(void) { *zeroed(1000) = make_payload(); }

SITE void churn(void) {
  for (int i = 0; i < 700; i++) free(filled(24));
}

SITE void *take_scratch(void) { return filled(8 * MiB); }

SITE void log_request(void) { push(&request_log, 16 * KiB); }

SITE void pin_pages(void) { push(&pins, 64); }

SITE void fragment(const char *mark) {
  static void *buffers[PINS];
  for (int i = 0; i < PINS; i++) {
    buffers[i] = filled(64 * KiB);
    pin_pages();
  }
  usleep(PAUSE_US);
  void *scratch = take_scratch();
  heapledger_mark(mark);
  usleep(PAUSE_US);
  free(scratch);
  for (int i = 0; i < PINS; i++) free(buffers[i]);
  explicit_bzero(buffers, sizeof buffers); /* Stale pointers would seem to hold later blocks. */
}

static void *work(void *name) {
  prctl(PR_SET_NAME, name);
  heapledger_scope_begin(name);
  heapledger_label_push(name);
  heapledger_category_push(NAMED);
  for (int i = 0; i < 3; i++) lose_head();
  heapledger_category_pop();
  heapledger_label_pop();
  churn();
  usleep(PAUSE_US);
  heapledger_scope_end();
  return NULL;
}

SITE void serve(void) {
  heapledger_scope_begin("serve");
  for (int i = 0; i < LOG_ROUNDS; i++) {
    log_request();
    usleep(PAUSE_US / 3);
  }
  heapledger_scope_end();
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  heapledger_category_declare(CACHE, HEAPLEDGER_NO_CATEGORY, "Cache");
  heapledger_category_declare(INDEX, CACHE, "Index");
  heapledger_category_declare(NAMED, CACHE, argv[1]);
  build_index();
  heapledger_mark("indexed");
  usleep(PAUSE_US);

  pthread_t worker;
  REQUIRE(pthread_create(&worker, NULL, work, argv[1]) == 0);
  pthread_join(worker, NULL);
  fragment(argv[1]);
  usleep(PAUSE_US);
  heapledger_snapshot();
  serve();
  return 0;
}
