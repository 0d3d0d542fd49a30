/* Sizes as users type them, on the command line and in the recorder's variables. */
#ifndef HEAPLEDGER_SETTINGS_SIZE_H
#define HEAPLEDGER_SETTINGS_SIZE_H

#include <stdbool.h>
#include <stdint.h>

static inline const char *skip_blanks(const char *text) {
  while (*text == ' ' || (*text >= '\t' && *text <= '\r')) text++;
  return text;
}

/* Reads "", "B", "k", "KiB", "kB" and so on up to T, in either case. Returns 0 for anything else.
 */
static inline uint64_t parse_size_unit(const char *text) {
  enum { LOWER = 0x20 };
  int power = 0;
  for (int i = 0; i < 4; i++)
    if ((*text | LOWER) == "kmgt"[i]) power = i + 1;
  text += power > 0;
  bool decimal = power && (*text | LOWER) == 'b';
  if (power && (*text | LOWER) == 'i') text++;
  if ((*text | LOWER) == 'b') text++;

  uint64_t unit = *skip_blanks(text) ? 0 : 1;
  while (power--) unit *= decimal ? 1000 : 1024;
  return unit;
}

/* Parses "4096", "64k", "1.5MiB" or "2 GB". As in coreutils, k and KiB are 1024 and kB is 1000.
 * It uses no locale and allocates nothing, so the recorder can call it. */
static inline bool size_from_text(const char *text, uint64_t *bytes) {
  enum { MAX_DIGITS = 20 };
  unsigned __int128 number = 0;
  unsigned __int128 scale = 1;
  int digits = 0;
  bool fraction = false;
  for (text = skip_blanks(text); digits <= MAX_DIGITS; text++) {
    if (*text == '.' && !fraction) {
      fraction = true;
      continue;
    }
    if (*text < '0' || *text > '9') break;
    number = number * 10 + (unsigned)(*text - '0');
    scale *= fraction ? 10 : 1;
    digits++;
  }
  uint64_t unit = parse_size_unit(skip_blanks(text));
  if (!digits || digits > MAX_DIGITS || !unit || (unit == 1 && number % scale)) return false;
  number = number * unit / scale;
  *bytes = (uint64_t)number;
  return number <= INT64_MAX;
}

#endif
