/* What large tables are made of, and how much room they are thought to have. */
#include "base/memory.h"
#include "base/packed_array.h"
#include "base/radix_sort.h"
#include "base/spill.h"
#include "harness/harness.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { ITEMS = 3 << 20 };

Test(vector, moves_to_a_file_with_its_items_when_memory_is_short) {
  g_setenv("HEAPLEDGER_MEMORY", "8M", true);
  cr_assert(memory_set_up(NULL));
  g_auto(Vector) vector = {0};
  for (uint64_t i = 0; i < ITEMS; i++) {
    *VECTOR_AT(&vector, uint64_t, i) += i * i;
    if (i == ITEMS / 4) cr_assert(!vector.in_file);
  }
  cr_assert(vector.in_file);
  uint64_t wrong = 0;
  for (uint64_t i = 0; i < ITEMS; i++) wrong += *VECTOR_AT(&vector, uint64_t, i) != i * i;
  cr_assert_eq(wrong, 0);

  g_auto(Vector) next = {0};
  vector_reserve(&next, 8 << 20, 1);
  cr_assert(!next.in_file, "the first has given its memory back");
}

static bool is_in_memory(const char *directory) {
  struct statfs system;
  return statfs(directory, &system) != 0 || system.f_type == TMPFS_MAGIC;
}

Test(spill, prefers_a_disk) {
  if (!is_in_memory("/dev/shm") || is_in_memory("/var/tmp") || access("/var/tmp", W_OK) != 0)
    cr_skip_test("there are not both kinds of directory");
  g_setenv("TMPDIR", "/dev/shm", true);
  cr_assert_str_eq(spill_directory(), "/var/tmp");
  g_setenv("TMPDIR", "/no/such/directory", true);
  cr_assert_str_eq(spill_directory(), "/var/tmp");
}

Test(packed_array, gives_back_runs_near_numbers_and_far_ones) {
  enum { COUNT = 100003, STRETCH = 100 };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autofree uint32_t *values = g_new(uint32_t, COUNT);
  PackedArray array = {0};
  for (uint32_t i = 0; i < COUNT; i++) {
    uint32_t any = g_rand_int(random);
    uint32_t kinds[] = {UINT32_MAX - COUNT / 2 + i, 1000 + any % 257, any};
    packed_array_append(&array, values[i] = kinds[i / STRETCH % G_N_ELEMENTS(kinds)]);
  }
  packed_array_finish(&array);
  size_t wrong = 0;
  for (size_t i = 0; i < COUNT; i++) wrong += packed_array_get(&array, i) != values[i];
  cr_assert_eq(wrong, 0);
  packed_array_clear(&array);
}

Test(radix_sort, in_place_agrees_with_the_stable_one) {
  enum { COUNT = 400000 };
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  g_autofree Keyed *items = g_new(Keyed, COUNT);
  for (uint32_t i = 0; i < COUNT; i++) {
    uint64_t cluster = i % 7 ? 0 : (uint64_t)(g_rand_int(random) % 4) << 62;
    items[i] = (Keyed){cluster | (uint64_t)(i * 2654435761U) << 4, i};
  }
  g_autofree Keyed *expected = g_memdup2(items, COUNT * sizeof *items);
  radix_sort(expected, COUNT);
  radix_sort_in_place(items, COUNT);
  cr_assert_eq(memcmp(items, expected, COUNT * sizeof *items), 0);
}
