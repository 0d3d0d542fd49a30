#include "events/pause.h"

#include "common/settings/settings.h"
#include "events/owners.h"

_Atomic unsigned allocation_skips;

/* Keeps the records in the order of the changes. Every skipped allocation lies between them. */
static Lock lock;

void pause_apply_settings(void) {
  allocation_skips =
      (settings.sample_bytes ? SKIPS_BY_SAMPLING : 0) | (settings.paused ? SKIPS_BY_PAUSE : 0);
}

void pause_start_image(void) {
  lock = (Lock){0};
  if (is_paused()) record_fact(RECORD_PAUSE, NULL, 0);
}

void pause_begin(void) {
  lock_take(&lock);
  if (!is_paused()) record_fact(RECORD_PAUSE, NULL, 0);
  allocation_skips |= SKIPS_BY_PAUSE;
  lock_release(&lock);
}

void pause_end(void) {
  lock_take(&lock);
  if (atomic_fetch_and(&allocation_skips, ~SKIPS_BY_PAUSE) & SKIPS_BY_PAUSE)
    record_fact(RECORD_RESUME, NULL, 0);
  lock_release(&lock);
}
