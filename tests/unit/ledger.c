/* Estimates are made to fit RSS, and measurements never are. */
#include "pages/ledger.h"
#include "harness/harness.h"

static Ledger balanced(bool measured, uint64_t resident_bytes) {
  Ledger ledger = {resident_bytes, .rows = {[LEDGER_LIVE] = 6000, [LEDGER_FILES] = 2000},
                   .measured = measured};
  ledger_balance(&ledger);
  return ledger;
}

Test(ledger, what_no_row_claims_is_unexplained) {
  Ledger ledger = balanced(true, 9000);
  cr_assert_eq(ledger.rows[LEDGER_UNEXPLAINED], 1000);
  cr_assert_eq(ledger.overclaimed_bytes, 0);
  cr_assert(ledger_is_healthy(&ledger));
}

Test(ledger, a_scan_that_claims_too_much_shows_it) {
  Ledger ledger = balanced(true, 4000);
  cr_assert_eq(ledger.rows[LEDGER_LIVE], 6000);
  cr_assert_eq(ledger.rows[LEDGER_UNEXPLAINED], 0);
  cr_assert_eq(ledger.overclaimed_bytes, 4000);
  cr_assert_not(ledger_is_healthy(&ledger));
}

Test(ledger, an_estimate_is_scaled_down) {
  Ledger ledger = balanced(false, 4000);
  cr_assert_eq(ledger.rows[LEDGER_LIVE], 3000);
  cr_assert_eq(ledger.overclaimed_bytes, 0);
}
