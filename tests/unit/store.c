/* The index's file, when writing to it fails half way. */
#include "index/store.h"
#include "harness/harness.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static void archive_number(void *number, Archive *archive) {
  ARCHIVE(archive, *(uint64_t *)number);
}

static void save(Store *store, uint64_t number) {
  store_save(store, (PartName){.number = number}, KEEP_IN_FILE, archive_number, &number);
}

static void assert_has(Store *store, uint64_t number) {
  uint64_t found = 0;
  cr_assert(store_load(store, (PartName){.number = number}, archive_number, &found));
  cr_assert_eq(found, number);
}

/* There is room for only the start of it. */
static void save_past_a_limit(Store *store, uint64_t number) {
  struct rlimit usual;
  cr_assert_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){store_file_bytes(store) + 1, usual.rlim_max});
  save(store, number);
  setrlimit(RLIMIT_FSIZE, &usual);
}

Test(store, a_writer_that_fails_keeps_its_own_parts_and_names_the_cause) {
  Store *failing = store_open(scratch_directory(), geteuid());
  save(failing, 1);
  store_commit(failing);
  save(failing, 2);
  save_past_a_limit(failing, 3);

  Store *other = store_open(scratch_directory(), geteuid());
  save(other, 4);
  store_commit(other);
  for (uint64_t number = 1; number <= 3; number++) assert_has(failing, number);
  assert_has(other, 1);
  assert_has(other, 4);
  cr_assert_str_eq(store_obstacle(failing), g_strerror(EFBIG));
  store_close(other);
  store_close(failing);
}
