/* The input is something that a person typed: rules, suppressions, a moment, a size or a command.
 */
#include "analysis/moment.h"
#include "base/units.h"
#include "common/masking/masking.h"
#include "support/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *text = g_strndup((const char *)data, size);
  fuzz_write("typed", data, size);
  fuzz_command("categories exit --rules typed --sysroot .");
  fuzz_command("leaks exit --suppressions typed --sysroot .");

  /* As the frames of one of valgrind's entries, so that any text gets past the braces. */
  g_autofree char *entry = g_strdup_printf("{\nname\nMemcheck:Leak\n...\nfun:%s\n}\n", text);
  fuzz_write("entry", entry, strlen(entry));
  fuzz_command("leaks exit --suppressions entry --sysroot .");

  g_auto(GStrv) arguments = g_strsplit(text, "\t", 0);
  g_autofree Masking *masking = g_new(Masking, 1);
  mask_arguments(masking, arguments);

  uint64_t number = 0;
  Moment moment;
  parse_size(text, &number, NULL);
  parse_count(text, &number, NULL);
  if (moment_parse(text, &moment, NULL)) g_free(moment_describe(&moment));
  return 0;
}
