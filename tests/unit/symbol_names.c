#include "harness/harness.h"
#include "symbols/names.h"
#include "symbols/range_index.h"

static void assert_name(const char *symbol, const char *expected) {
  cr_assert_str_eq(until_test_ends(name_of_symbol(symbol)), expected);
}

Test(names, cpp_has_parameters_but_no_return_type) {
  assert_name("_ZN3app5Cache4growEm", "app::Cache::grow(unsigned long)");
  assert_name("_ZN3app4makeIiEEPT_v", "app::make<int>()");
}

Test(names, rust_in_both_schemes) {
  assert_name("_ZN4demo5cache6insert17h0123456789abcdefE", "demo::cache::insert");
  assert_name("_RNvNtCs1234_4demo5cache6insert", "demo::cache::insert");
  assert_name("_ZN4demo4load17h0123456789abcdefE.llvm.123", "demo::load");
}

Test(names, clones_and_versions_are_the_function) {
  assert_name("parse.constprop.0.isra.0", "parse");
  assert_name("_Z5parsei.part.3.cold", "parse(int)");
  assert_name("fopen@@GLIBC_2.2.5", "fopen");
  assert_name("cache.12", "cache");
}

Test(names, parts_of_a_coroutine_are_the_coroutine) {
  assert_name("_ZN3net1C5serveEPZNS0_5serveEiE23_ZN3net1C5serveEi.Frame.actor",
              "net::C::serve(int)");
  assert_name("_Z2ttPZ2ttIlE4TaskT_E21_Z2ttIlE4TaskT_.Frame.destroy.cold", "tt<long>(long)");
  assert_name("_ZN3net1C5serveEi.resume", "net::C::serve(int)");
  assert_name("main.cleanup", "main.cleanup");
}

Test(names, other_names_stay) {
  assert_name("i", "i");
  assert_name("sha256", "sha256");
  assert_name("main._omp_fn.1", "main._omp_fn.1");
  assert_name("_Znot_mangled", "_Znot_mangled");
}

Test(names, long_templates_are_demangled) {
  const char *type = until_test_ends(g_strnfill(3000, 'T'));
  assert_name(formatted("_Z1fI3000%sEvv", type), formatted("f<%s>()", type));
}

Test(ranges, agree_with_a_linear_search) {
  enum { RANGES = 300, SPACE = 5000, LONGEST = 400 };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GArray) index = range_index_new();
  IndexedRange added[RANGES];
  for (int i = 0; i < RANGES; i++) {
    uint64_t start = g_rand_int_range(random, 0, SPACE);
    added[i] =
        (IndexedRange){start, start + g_rand_int_range(random, 0, i % 20 ? 10 : LONGEST), i, 0};
    range_index_add(index, added[i].start, added[i].end, added[i].value);
  }
  range_index_seal(index);

  for (uint64_t address = 0; address < SPACE + LONGEST; address++) {
    const IndexedRange *expected = NULL, *found = range_index_find(index, address);
    for (const IndexedRange *range = added; range < added + RANGES; range++)
      if (range->start <= address && address < range->end &&
          (!expected || range->start >= expected->start))
        expected = range;
    cr_assert(expected ? found && found->value == expected->value : !found);
  }
}
