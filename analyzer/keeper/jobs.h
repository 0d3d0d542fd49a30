/* What a keeper does to a recording. Each job may be stopped at any step, and loses nothing. */
#ifndef HEAPLEDGER_KEEPER_JOBS_H
#define HEAPLEDGER_KEEPER_JOBS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* It may fail with no error, when the recording has changed under it. */
typedef bool (*KeeperJob)(const char *directory, uint64_t keep, GError **error);

/* Takes the saved index up to the present. */
bool job_update_index(const char *directory, uint64_t keep, GError **error);

#endif
