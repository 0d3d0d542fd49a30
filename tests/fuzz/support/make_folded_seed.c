/* usage: make_folded_seed RECORDING >SEED
 * Folds a small recording, all but most events of its first process, into an input for the `folded`
 * target. */
#include "folded.h"

#include "index/fold.h"
#include "read/folded_layout.h"

#include <stdio.h>

static void fold(const char *directory) {
  g_autoptr(Analysis) analysis = index_open((const char *[]){directory, NULL}, NULL, NULL);
  if (!analysis) g_error("cannot read %s", directory);
  g_autofree FoldTarget *targets = g_new0(FoldTarget, analysis->processes->len);
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    uint64_t end = analysis_process(analysis, upid)->image->file_bytes;
    targets[upid] = (FoldTarget){upid == 1 ? 1 : end, end, true};
  }
  if (!index_fold(analysis, &(FoldOrder){.targets = targets}, NULL))
    g_error("cannot fold %s", directory);
}

static void print_content(Folded *folded, FoldedFile file) {
  FoldedPlace all = {0, folded_content_bytes(folded, file), file};
  g_autofree void *bytes = g_malloc(all.bytes + 1);
  fwrite(bytes, 1, folded_read(folded, all, 0, bytes, all.bytes), stdout);
}

int main(int argc, char **argv) {
  if (argc != 2) return 1;
  fold(argv[1]);
  g_autoptr(Folded) folded = NULL;
  if (!folded_open(argv[1], &folded, NULL) || !folded) return 1;
  FoldedInput input = {folded_content_bytes(folded, FOLDED_MAIN),
                       folded->names.offset + folded->names.bytes, 0};
  fwrite(&input, sizeof input, 1, stdout);
  for (FoldedFile file = 0; file < FOLDED_FILES; file++) print_content(folded, file);
  return 0;
}
