/* Which names stand for secrets. They are compared in lower case and by their letters alone, so
 * that API_KEY, --api-key and apiKey2 are one name. */
#include "common/masking/words.h"

enum { NAME_LETTERS = 64, SMALL_NUMBER_DIGITS = 3 };

static const char secret_words[] =
    "password passwd passphrase passcode secret token credential credentials authorization cookie "
    "apikey accesskey secretkey privatekey accountkey authkey requirepass masterauth ";
static const char ambiguous_endings[] =
    "key pass pwd pw auth psk otp signature creds passin passout jwt bearer sessionid ";
static const char ambiguous_names[] = "sig pin ";

/* They say where a secret is, or something about it; or they only look like the above. */
static const char ordinary_endings[] =
    "file files path dir directory fd stdin env var url uri endpoint host port name type method "
    "mode format length size count limit ttl timeout expiry lifetime policy prompt command cmd "
    "bytes batch budget model backend helper store jar enabled required tokens tokenizer tokenize "
    "less bypass compass monkey "
    "hotkey sortkey primarykey foreignkey partitionkey shardkey groupkey cachekey publickey pubkey "
    "hostkey ";
static const char switch_beginnings[] = "no ask skip use with without enable disable show prompt ";
static const char ordinary_values[] = "true false yes no on off none null for ";
static const char file_endings[] = ".pem .key .crt .der .pub .json .txt .p12 .jks ";

/* Calls `test` with each word of the list, until it is true. */
static bool any_listed(const char *start, const char *end, const char *list,
                       bool (*test)(const char *text, size_t bytes, const char *word,
                                    size_t size)) {
  for (const char *space; (space = strchr(list, ' ')); list = space + 1)
    if (space - list <= end - start &&
        test(start, (size_t)(end - start), list, (size_t)(space - list)))
      return true;
  return false;
}

static bool ends_with(const char *text, size_t bytes, const char *word, size_t size) {
  while (size && lower_case(text[bytes - 1]) == word[size - 1]) bytes--, size--;
  return size == 0;
}

static bool equals(const char *text, size_t bytes, const char *word, size_t size) {
  return bytes == size && ends_with(text, bytes, word, size);
}

static bool contains(const char *text, size_t bytes, const char *word, size_t size) {
  while (bytes >= size && !ends_with(text, bytes, word, size)) bytes--;
  return bytes >= size;
}

bool is_listed(const char *start, const char *end, const char *list) {
  return any_listed(start, end, list, equals);
}

/* --no-password and --ask-pass take no value. */
static bool is_switch(const char *start, const char *end) {
  if (end - start < 2 || start[0] != '-' || start[1] != '-') return false;
  const char *dash = memchr(start + 2, '-', (size_t)(end - start - 2));
  return *end != '=' && dash && is_listed(start + 2, dash, switch_beginnings);
}

NameKind name_kind(const char *start, const char *end) {
  char letters[NAME_LETTERS];
  char *letters_end = letters + sizeof letters;
  char *letters_start = letters_end;
  for (const char *at = end; at > start && letters_start > letters; at--)
    if (is_letter(at[-1])) *--letters_start = at[-1];

  NameKind kind = NAME_ORDINARY;
  if (any_listed(letters_start, letters_end, secret_words, contains))
    kind = any_listed(letters_start, letters_end, secret_words, ends_with) ? NAME_SECRET
                                                                           : NAME_SUSPECT;
  else if (any_listed(letters_start, letters_end, ambiguous_endings, ends_with) ||
           is_listed(letters_start, letters_end, ambiguous_names))
    kind = NAME_AMBIGUOUS;
  if (kind && (any_listed(letters_start, letters_end, ordinary_endings, ends_with) ||
               is_switch(start, end)))
    return NAME_ORDINARY;
  return kind;
}

/* Base64 can begin with a slash too. */
static bool is_file(const char *start, const char *end) {
  bool rooted = start[0] == '/' || (is_one_of(start[0], ".~") && is_one_of(start[1], "./"));
  bool encoded = start + strcspn(start, "+=") < end;
  return (rooted && !encoded) || any_listed(start, end, file_endings, ends_with);
}

/* As in `ffmpeg -pass 2`, `sort --key=2,2n` and `sort --key=2nr`. */
static bool is_small_number(const char *start, const char *end) {
  size_t digits = strspn(start, DIGITS);
  const char *rest = start + digits;
  return digits && digits <= SMALL_NUMBER_DIGITS &&
         (rest >= end || (*rest == ',' && is_digit(rest[1])) ||
          is_listed(rest, end, "n r nr rn h hr rh g gr v "));
}

void hide_value(Masking *masking, NameKind kind, const char *start, const char *end) {
  if (kind == NAME_ORDINARY || start >= end || is_listed(start, end, ordinary_values)) return;
  if (kind == NAME_AMBIGUOUS && (is_file(start, end) || is_small_number(start, end))) return;
  hide(masking, start, end);
}
