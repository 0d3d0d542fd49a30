/* What a keeper does to a recording. Each job may be stopped at any step, and loses nothing. */
#ifndef HEAPLEDGER_KEEPER_JOBS_H
#define HEAPLEDGER_KEEPER_JOBS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* It may fail with no error, when it should just be tried again. */
typedef bool (*KeeperJob)(const char *directory, uint64_t keep, GError **error);

/* Takes the saved index up to the present. */
bool job_update_index(const char *directory, uint64_t keep, GError **error);

/* The size at which folding begins, which leaves room for what is written meanwhile. */
uint64_t fold_threshold(uint64_t keep);

/* Folds a recording that is being written, if it is past that size. */
bool job_fold(const char *directory, uint64_t keep, GError **error);

/* Folds one that has ended until it leaves room for an index, or as far as it can be folded. */
bool job_fold_finished(const char *directory, uint64_t keep, GError **error);

#endif
