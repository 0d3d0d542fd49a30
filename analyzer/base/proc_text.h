/* The text files of /proc and /sys. */
#ifndef HEAPLEDGER_BASE_PROC_TEXT_H
#define HEAPLEDGER_BASE_PROC_TEXT_H

#include <glib.h>
#include <stdint.h>

/* It ends with a NUL, and is empty on failure. `bytes` may be NULL. */
char *proc_text(const char *directory, const char *name, size_t *bytes);

/* The number after `key` at the start of a line of such a file. An empty key is for a file that
 * holds only a number. */
uint64_t proc_number(const char *directory, const char *name, const char *key, uint64_t otherwise);

/* The last number in the line of a status file that `label` is in, or 0. For NSpid that is the one
 * that the process itself sees, and for Uid the one by which it owns files. */
int proc_status_number(const char *status, const char *label);

#endif
