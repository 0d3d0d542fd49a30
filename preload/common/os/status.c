#include "common/os/status.h"

#include <string.h>

static uint64_t figure(const char *status, const char *name) {
  const char *text = strstr(status, name);
  if (!text) return 0;
  uint64_t kib = 0;
  for (text += strcspn(text, "0123456789"); *text >= '0' && *text <= '9'; text++)
    kib = kib * 10 + (uint64_t)(*text - '0');
  return kib * 1024;
}

Resident status_resident(const char *status) {
  return (Resident){.resident = figure(status, "\nVmRSS:"),
                    .not_anonymous = figure(status, "\nRssFile:") + figure(status, "\nRssShmem:"),
                    .virtual = figure(status, "\nVmSize:"),
                    .peak = figure(status, "\nVmHWM:"),
                    .swapped = figure(status, "\nVmSwap:")};
}
