/* Sizes, counts and times as people read and type them. */
#ifndef HEAPLEDGER_BASE_UNITS_H
#define HEAPLEDGER_BASE_UNITS_H

#include "common/os/time_units.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Returned by value, for printf("%s", format_bytes(size).text). */
typedef struct {
  char text[64];
} ShortText;

ShortText format_bytes(uint64_t bytes);                    /* "512 B", "1.50 MiB", "123 GiB" */
ShortText format_count(uint64_t count);                    /* "1,234,567" */
ShortText format_plural(uint64_t count, const char *noun); /* "1 block", "2,048 blocks" */
ShortText format_duration(uint64_t ns);                    /* "12 ms", "1.50 s", "2.50 h" */
ShortText format_percent(uint64_t part, uint64_t whole);   /* "42%", "0.3%" */

/* "4096", "64k", "1.5MiB" or "2 GB", in any letter case. k, M, G and T, alone or with "iB", are
 * powers of 1,024; kB, MB, GB and TB are powers of 1,000. */
bool parse_size(const char *text, uint64_t *bytes, GError **error);

/* A whole number, such as "1000", "1,000,000", "10k" or "2M" (powers of 1,000). */
bool parse_count(const char *text, uint64_t *count, GError **error);

/* A number with ns, us, ms, s, min, h or d. */
bool parse_duration(const char *text, uint64_t *ns, GError **error);

#endif
