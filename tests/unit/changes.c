/* A packed change is the same change, on either side of what fits. */
#include "index/changes.h"
#include "harness/harness.h"

#include <string.h>

enum { CHANGES = 4000, SEED = 11 };

static uint64_t near_a_limit(GRand *random, int64_t limit) {
  int64_t anchors[] = {0, 0, 0, 0, limit, -limit, INT64_MAX / 2};
  return anchors[g_rand_int_range(random, 0, G_N_ELEMENTS(anchors))] +
         g_rand_int_range(random, -2, 2);
}

static Amount any_amount(GRand *random) {
  return (Amount){near_a_limit(random, INT16_MAX + 1), near_a_limit(random, INT8_MAX + 1)};
}

static bool is_odd(const void *self G_GNUC_UNUSED, BinId group) { return group % 2; }

Test(changes, come_back_as_they_were_added) {
  static Change added[CHANGES];
  g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
  for (BinId i = 0; i < CHANGES; i++)
    added[i] = (Change){i, .net = any_amount(random), .dip = any_amount(random),
                        .at_high = any_amount(random),
                        .rise = (int64_t)near_a_limit(random, INT16_MAX + 1)};
  Changes changes = changes_new(0);
  changes_add(&changes, added, CHANGES);
  cr_assert(changes.large->len > 0 && changes.large->len < CHANGES);
  changes_keep(&changes, is_odd, NULL);

  ChangeWalk walk = {.changes = &changes};
  BinId group = 1;
  for (Change change; change_next(&walk, &change); group += 2)
    cr_assert_eq(memcmp(&change, &added[group], sizeof change), 0, "group %u", group);
  cr_assert_eq(group, CHANGES + 1);
  changes_clear(&changes);
}
