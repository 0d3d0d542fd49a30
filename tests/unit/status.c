/* How doubts add up. */
#include "status/status.h"

#include <criterion/criterion.h>

Test(status, doubts_with_one_remedy_count_each_process_once) {
  Process first = {0}, second = {0};
  Evidence evidence = {0};
  const Process *doubted[] = {&first, &first, &second, &second};
  for (size_t i = 0; i < G_N_ELEMENTS(doubted); i++)
    evidence_doubt(&evidence, (Doubt){doubted[i], 10, .remedy = "Look."}, "it is unseen");
  cr_expect_eq(evidence.doubt_count, 1);
  cr_expect_eq(evidence.doubts[0].repeats, 1);
  cr_expect_eq(evidence.doubts[0].bytes, 40);
  evidence_clear(&evidence);
}
