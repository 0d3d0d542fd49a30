/* Secrets that one word gives away, wherever they are in it: settings, headers, URLs and tokens. */
#include "common/masking/words.h"
#include "common/os/text.h"

#define TOKEN_CHARACTERS LETTERS DIGITS "_-.+/="

enum { SHORTEST_TOKEN = 16 };

typedef struct {
  Masking *masking;
  const char *start;
  bool script, has_blanks;
} Word;

static const char *skip(const char *text, const char *set) { return text + strspn(text, set); }
static const char *find(const char *text, const char *set) { return text + strcspn(text, set); }

static bool looks_random(const char *start, const char *end) {
  bool mixed_case = find(start, LOWER_CASE) < end && find(start, UPPER_CASE) < end;
  bool capitals = skip(start, UPPER_CASE) >= end;
  return end - start >= SHORTEST_TOKEN && (find(start, DIGITS) < end || mixed_case || capitals);
}

/* ---- NAME=VALUE, Name: value, "name": "value" ----------------------------------------------- */

/* An escaped quote opens a string that is inside another, and then another such closes it. */
static const char *hide_quoted(const Word *word, NameKind kind, const char *opening) {
  const char *quote = skip(opening, "\\");
  size_t mark_bytes = (size_t)(quote + 1 - opening);
  const char *end = quote + 1;
  while (*end && strncmp(end, opening, mark_bytes) != 0) end += 1 + (*end == '\\' && end[1]);
  hide_value(word->masking, kind, quote + 1, end);
  return end;
}

static bool opens_quote(const char *text) { return is_one_of(*skip(text, "\\"), QUOTES); }

/* In a list of settings, as in a URL's query, a value ends where the next setting begins. */
static const char *value_end(const Word *word, const char *name, const char *value) {
  char before = name > word->start ? name[-1] : '=';
  char separator = before == '?' ? '&' : before;
  bool to_the_end = !word->has_blanks || (!word->script && name <= word->start + 1) ||
                    (!word->script && before == '=' && *word->start == '-');
  const char *end = value;
  for (; *end && (to_the_end || !is_one_of(*end, BLANKS QUOTES)); end++) {
    bool separates = *end == separator && is_one_of(separator, "&;,");
    if (separates && *name_end(end + 1) == '=') break;
    if (word->script && *end == ';' && is_one_of(end[1], BLANKS)) break;
  }
  return end;
}

static const char *after_scheme(const char *value) {
  const char *end = name_end(value);
  bool named = *end == ' ' && is_listed(value, end, "bearer basic digest token negotiate apikey ");
  return named ? skip(end, BLANKS) : value;
}

/* Where the value starts, or NULL if the name that ends at `end` is given none. */
static const char *find_value(NameKind kind, const char *name, const char *end) {
  const char *closed = opens_quote(end) ? skip(end, "\\") + 1 : end;
  const char *sign = skip(closed + (*closed == ']'), BLANKS); /* user[password]=x */
  if (*sign == ',' && *name == '-' && closed > end) {         /* ["--token", "x"] */
    const char *value = skip(sign + 1, BLANKS);
    return opens_quote(value) && skip(value, "\\")[1] != '-' ? value : NULL;
  }
  if (*sign == '=' && sign == end) return sign + 1;
  if (*sign == '=') return sign[1] == '=' ? NULL : skip(sign + 1, ">" BLANKS);
  if (*sign == ':' && sign[1] != ':') {
    const char *value = skip(sign + 1, BLANKS);
    bool could_be_a_place = sign == end && value == sign + 1; /* auth:8080, token.c:12 */
    bool is_secret = kind == NAME_SECRET || looks_random(value, skip(value, LETTERS DIGITS "_-"));
    return could_be_a_place && !is_secret ? NULL : value;
  }
  /* PASSWORD 'x' in SQL, or set_password("x"). */
  const char *value = skip(end, "( ");
  return kind == NAME_SECRET && value > end && opens_quote(value) ? value : NULL;
}

/* Returns where to go on. */
static const char *mask_setting(const Word *word, const char *name, const char *end) {
  bool in_path = name > word->start + 1 && name[-1] == '/';
  NameKind kind = *end && !in_path ? name_kind(name, end) : NAME_ORDINARY;
  if (kind && *end == '>' && name > word->start && name[-1] == '<') /* XML */
    hide_value(word->masking, kind, end + 1, strstr(end, "</") ?: end);
  const char *value = kind ? find_value(kind, name, end) : NULL;
  if (!value) return end;
  if (opens_quote(value)) return hide_quoted(word, kind, value);
  value = after_scheme(value);
  end = value_end(word, name, value);
  hide_value(word->masking, kind, value, end);
  return end;
}

/* Oracle's and MySQL's, from the word after IDENTIFIED. Only Oracle does without quotes. */
static void mask_identified(const Word *word, const char *next) {
  const char *end = name_end(next);
  const char *value = is_listed(next, end, "by ") ? skip(end, BLANKS) : find(next, QUOTES ";");
  if (is_listed(value, name_end(value), "password values random ")) value = find(value, QUOTES ";");
  if (opens_quote(value))
    hide_quoted(word, NAME_SECRET, value);
  else if (strncmp(next, "BY", 2) == 0 || strpbrk(value, DIGITS ";")) /* It is no prose. */
    hide(word->masking, value, find(value, BLANKS QUOTES ";"));
}

/* "Bearer x", and SQL's IDENTIFIED BY 'x' and SET PASSWORD FOR me = 'x'. */
static void mask_phrase(const Word *word, const char *name, const char *end) {
  if (*end != ' ') return;
  const char *next = skip(end, BLANKS);
  if (is_listed(name, end, "bearer ")) hide(word->masking, next, skip(next, TOKEN_CHARACTERS));
  if (is_listed(name, end, "identified ")) mask_identified(word, next);
  if (!is_listed(name, end, "password ") || !is_listed(next, name_end(next), "for ")) return;
  const char *value = skip(find(next, "=;"), "=" BLANKS);
  if (opens_quote(value)) hide_quoted(word, NAME_SECRET, value);
}

/* ---- Tokens and URLs ------------------------------------------------------------------------ */

static void mask_token(const Word *word, const char *name) {
  static const char *const prefixes[] = {"ghp_",
                                         "gho_",
                                         "ghu_",
                                         "ghs_",
                                         "ghr_",
                                         "github_pat_",
                                         "glpat-",
                                         "glrt-",
                                         "xoxb-",
                                         "xoxp-",
                                         "xoxa-",
                                         "xoxs-",
                                         "xapp-",
                                         "sk-",
                                         "sk_live_",
                                         "sk_test_",
                                         "rk_live_",
                                         "whsec_",
                                         "AKIA",
                                         "ASIA",
                                         "AIza",
                                         "ya29.",
                                         "npm_",
                                         "pypi-",
                                         "hf_",
                                         "hvs.",
                                         "dop_v1_",
                                         "shpat_",
                                         "SG.",
                                         "dckr_pat_",
                                         "eyJ",
                                         "AGE-SECRET-KEY-",
                                         "hooks.slack.com/services/",
                                         "discord.com/api/webhooks/"};
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
    const char *rest = *name == *prefixes[i] ? after_prefix(name, prefixes[i]) : NULL;
    if (!rest) continue;
    bool has_slashes = rest[-1] == '/' || after_prefix(name, "eyJ"); /* JSON in base64 */
    const char *end = has_slashes ? skip(rest, TOKEN_CHARACTERS) : name_end(rest);
    if (looks_random(rest, end)) hide(word->masking, rest, end);
  }
}

static void mask_private_key(const Word *word) {
  static const char heading[] = "PRIVATE KEY-----";
  const char *key = strstr(word->start, heading);
  if (key) hide(word->masking, key + strlen(heading), strstr(key, "-----END") ?: strchr(key, '\0'));
}

/* People leave @ and / in a password unescaped, so it ends at the last @ of the host's part. */
static const char *password_end(const Word *word, const char *password) {
  const char *limit = find(password, word->has_blanks ? BLANKS : "");
  const char *at = memchr(password, '@', (size_t)(limit - password));
  for (const char *next = at; next && next < limit && *next != '/' && *next != '?'; next++)
    if (*next == '@') at = next;
  return at;
}

/* `user` follows "://". It may be a token itself. */
static void mask_url(const Word *word, const char *user) {
  const char *end = find(user, ":/" BLANKS);
  const char *name = skip(user, LETTERS DIGITS "_-");
  bool has_port = *end == ':' && is_digit(end[1]) && is_one_of(*skip(end + 1, DIGITS), "/,?");
  const char *at = *end == ':' && *user != '[' && !has_port ? password_end(word, end + 1) : NULL;
  if (at) hide(word->masking, end + 1, at);
  if ((*name == '@' || (at && name == end)) && looks_random(user, name))
    hide(word->masking, user, name);
}

/* user:password@host with no scheme, as Go's database drivers take it. */
static void mask_login(const Word *word, const char *name, const char *end) {
  static const char schemes[] = "mailto sip npm jsr arn serviceaccount head ";
  bool starts_word = name == word->start || is_one_of(name[-1], "=" BLANKS QUOTES);
  if (!starts_word || *end != ':' || is_one_of(end[1], "/:") || is_listed(name, end, schemes))
    return;
  const char *oracle = after_prefix(name, "jdbc:oracle:");
  if (oracle) end = find(oracle, "/@"); /* jdbc:oracle:thin:user/password@host */
  if (!is_one_of(*end, ":/")) return;
  const char *at = password_end(word, end + 1);
  if (at && !after_prefix(at, "@sha256:")) hide(word->masking, end + 1, at);
}

void mask_patterns(Masking *masking, const char *text, bool script) {
  Word word = {masking, text, script, .has_blanks = *find(text, BLANKS) != '\0'};
  mask_private_key(&word);
  for (const char *url = text; (url = strstr(url, "://"));) mask_url(&word, url += strlen("://"));
  while (*text) {
    const char *end = name_end(text);
    if (end == text) {
      text++;
      continue;
    }
    mask_token(&word, text);
    mask_phrase(&word, text, end);
    mask_login(&word, text, end);
    text = mask_setting(&word, text, end);
  }
}
