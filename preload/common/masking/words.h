/* What the parts of the masking share. Every string here lies in `Masking.words`. */
#ifndef HEAPLEDGER_MASKING_WORDS_H
#define HEAPLEDGER_MASKING_WORDS_H

#include "common/masking/state.h"
#include "common/os/text.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define QUOTES "'\""
#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LETTERS LOWER_CASE UPPER_CASE

static inline bool is_one_of(char c, const char *set) { return c && strchr(set, c); }
static inline char lower_case(char c) { return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c; }
static inline bool is_letter(char c) { return lower_case(c) >= 'a' && lower_case(c) <= 'z'; }

static inline const char *name_end(const char *name) {
  while (is_letter(*name) || is_digit(*name) || *name == '_' || *name == '-' || *name == '.')
    name++;
  return name;
}

static inline void hide(Masking *masking, const char *start, const char *end) {
  if (start >= end) return;
  size_t first = masking->origin[start - masking->words];
  size_t last = masking->origin[end - 1 - masking->words];
  memset(masking->hidden + first, true, last + 1 - first);
}

/* ---- Names (names.c) ------------------------------------------------------------------------ */

/* A list is words in lower case, each followed by one space. Letter case in the text is ignored. */
bool is_listed(const char *start, const char *end, const char *list);

typedef enum {
  NAME_ORDINARY,
  NAME_AMBIGUOUS, /* --key, -pass, PWD: often given a file or a small number. */
  NAME_SUSPECT,   /* It has a word for a secret inside: TOKEN_FOR_CI. */
  NAME_SECRET,    /* It ends with one: --db-password. */
} NameKind;

/* Of an option, a variable, a header or a field. */
NameKind name_kind(const char *start, const char *end);

/* Hides the value of a name of that kind, unless it plainly is no secret. */
void hide_value(Masking *masking, NameKind kind, const char *start, const char *end);

/* ---- Within one word (patterns.c) ----------------------------------------------------------- */

/* A `script` holds many words, so no value in it runs to its end. */
void mask_patterns(Masking *masking, const char *word, bool script);

#endif
