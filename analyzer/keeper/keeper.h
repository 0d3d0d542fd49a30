/* The keeper follows a recording while it is written: it keeps the index current, and folds the
 * oldest events away so that the directory stays within --keep. See docs/keeper.md.
 *
 * It only watches, and leaves each job (keeper/jobs.h) to a new child. So memory is given back
 * after each, a job that the kernel kills is simply done again, and each has its own priority. */
#ifndef HEAPLEDGER_KEEPER_KEEPER_H
#define HEAPLEDGER_KEEPER_KEEPER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
  uint64_t keep;  /* 0 for the recording's own. Or KEEP_ALL. */
  bool is_unseen; /* It was started by keeper/start.h. */
  pid_t program;  /* It stays for as long as this process, recorded or not; or 0. */
} KeeperOptions;

/* Returns when nothing is being recorded there any more. From that instant it has changed nothing
 * in the directory, which may be being copied or removed. */
bool keeper_follow(const char *directory, const KeeperOptions *options, GError **error);

/* Folds a recording that has no keeper, as far as `keep` asks and as it can be folded. */
bool keeper_shrink(const char *directory, uint64_t keep, GError **error);

#endif
