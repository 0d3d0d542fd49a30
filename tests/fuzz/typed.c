/* The input is something that a person typed: rules, suppressions, a moment or a size. */
#include "analysis/moment.h"
#include "base/units.h"
#include "support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_write("typed", data, size);
  fuzz_command("categories exit --rules typed --sysroot .");
  fuzz_command("leaks exit --suppressions typed --sysroot .");

  g_autofree char *text = g_strndup((const char *)data, size);
  uint64_t number = 0;
  Moment moment;
  parse_size(text, &number, NULL);
  parse_count(text, &number, NULL);
  if (moment_parse(text, &moment, NULL)) g_free(moment_describe(&moment));
  return 0;
}
