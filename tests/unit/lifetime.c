/* Every lifetime rule against its definition, written out as comparisons. */
#include "top/lifetime.h"
#include "harness/harness.h"

static int by_definition(const char *name, uint64_t a, uint64_t f, const uint64_t *markers) {
  uint64_t A = markers[0], B = markers[1], C = markers[2], D = markers[3];
  bool growth = A <= a && a <= B && B <= f;
  bool decline = a <= A && A <= f && f <= B;
  const struct {
    const char *name;
    int result;
  } rules[] = {
      {"aAf", a <= A && A <= f},
      {"afA", f <= A},
      {"Aaf", a >= A},
      {"aAfB", decline},
      {"AaBf", growth},
      {"aAfaBf", growth ? 1 : -decline},
      {"AfB", A <= f && f <= B},
      {"AaB", A <= a && a <= B},
      {"AafB", a >= A && f <= B},
      {"aABf", a <= A && f >= B},
      {"AaBCf", A <= a && a <= B && f >= C},
      {"AaBfC", growth && f <= C},
      {"aABfC", a <= A && B <= f && f <= C},
      {"AaBCfD", A <= a && a <= B && C <= f && f <= D},
      {"aBAf", a <= B && f >= A},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
    if (strcmp(rules[i].name, name) == 0) return rules[i].result;
  cr_assert_fail("%s has no definition", name);
  return 0;
}

/* Times are few, so that events often fall exactly on a marker. */
static void check_random_block(GRand *random, const LifetimeRule *rule) {
  uint64_t markers[LIFETIME_MAX_MARKERS];
  for (size_t i = 0; i < LIFETIME_MAX_MARKERS; i++)
    markers[i] = (i ? markers[i - 1] : 0) + g_rand_int_range(random, 0, 4);
  uint64_t allocated = g_rand_int_range(random, 0, 10);
  uint64_t freed =
      g_rand_int_range(random, 0, 5) ? allocated + g_rand_int_range(random, 0, 8) : NEVER_FREED;
  if (lifetime_match(rule, allocated, freed, markers) !=
      by_definition(rule->short_name, allocated, freed, markers))
    cr_assert_fail("%s is wrong for a block from %zu to %zu", rule->short_name, allocated, freed);
}

Test(lifetime, every_rule_is_as_defined) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  size_t count = 0;
  for (const LifetimeRule *rule = lifetime_rules(); rule->name; rule++, count++) {
    cr_assert_eq(lifetime_rule_find(rule->name, NULL), rule);
    cr_assert_eq(lifetime_rule_find(rule->short_name, NULL), rule);
    for (int i = 0; i < 20000; i++) check_random_block(random, rule);
  }
  cr_assert_eq(count, 15);
}

Test(lifetime, rules_about_paging_are_refused_with_the_reason) {
  static const char *const names[] = {"paged-in", "Paged_Out", "AoB", "AiB"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autoptr(GError) error = NULL;
    cr_assert_null(lifetime_rule_find(names[i], &error));
    cr_assert_not_null(strstr(error->message, "when a page left memory"));
  }
}
