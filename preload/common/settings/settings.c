#include "common/settings/settings.h"

#include "common/os/sys.h"
#include "common/os/text.h"
#include "common/settings/size.h"

#include <string.h>

Settings settings;

const char *variable_value(char *const *environment, const char *name) {
  for (; environment && *environment; environment++) {
    const char *rest = after_prefix(*environment, name);
    if (rest && *rest == '=') return rest + 1;
  }
  return NULL;
}

/* strcasecmp needs the locale, which may not be set up yet. */
static bool is_word(const char *text, const char *word) {
  enum { LOWER = 0x20 };
  for (text = skip_blanks(text); *word; word++)
    if ((*text++ | LOWER) != *word) return false;
  return !*skip_blanks(text);
}

static bool read_switch(const char *text, bool *value) {
  static const char *const words[] = {"", "1", "0", "true", "false", "yes", "no", "on", "off"};
  for (size_t i = 0; text && i < COUNT_OF(words); i++) {
    *value = i % 2;
    if (is_word(text, words[i])) return true;
  }
  return !text;
}

static bool read_size(const char *text, uint64_t *value) {
  return !text || !*text || size_from_text(text, value);
}

bool keep_from_text(const char *text, uint64_t *bytes) {
  if (!text || !*text) return true;
  *bytes = UINT64_MAX;
  return is_word(text, "all") || (size_from_text(text, bytes) && *bytes >= LEAST_KEEP_BYTES);
}

static bool read_directory(const char *given, const char *program) {
  Text path = TEXT_IN(settings.directory);
  if (given && *given) {
    text_add_absolute(&path, given);
    if (!path.overflowed) settings.given_directory = path.start + path.length - strlen(given);
  } else {
    text_add_absolute(&path, "heapledger.");
    text_add(&path, path_base(program));
    text_add(&path, ".");
    text_add_number(&path, (uint64_t)sys(getpid), 10);
  }
  return !path.overflowed;
}

bool settings_read_no_patch(char *const *environment) {
  return read_switch(variable_value(environment, VARIABLE_NO_PATCH), &settings.no_patch);
}

const char *settings_read(char *const *environment, const char *program) {
  if (!read_directory(variable_value(environment, VARIABLE_OUTPUT), program))
    return VARIABLE_OUTPUT;
  if (!read_switch(variable_value(environment, VARIABLE_NO_SCAN), &settings.no_scan))
    return VARIABLE_NO_SCAN;
  if (!settings_read_no_patch(environment)) return VARIABLE_NO_PATCH;
  if (!read_switch(variable_value(environment, VARIABLE_NO_PYTHON), &settings.no_python))
    return VARIABLE_NO_PYTHON;
  if (!read_switch(variable_value(environment, VARIABLE_FREE_STACKS), &settings.free_stacks))
    return VARIABLE_FREE_STACKS;
  if (!read_switch(variable_value(environment, VARIABLE_PAUSED), &settings.paused))
    return VARIABLE_PAUSED;
  if (!read_size(variable_value(environment, VARIABLE_SAMPLE), &settings.sample_bytes))
    return VARIABLE_SAMPLE;
  if (!read_size(variable_value(environment, VARIABLE_SAMPLE_SEED), &settings.sample_seed))
    return VARIABLE_SAMPLE_SEED;
  if (!read_size(variable_value(environment, VARIABLE_MAX_SIZE), &settings.max_bytes))
    return VARIABLE_MAX_SIZE;
  if (!keep_from_text(variable_value(environment, VARIABLE_KEEP), &settings.keep_bytes))
    return VARIABLE_KEEP;
  return NULL;
}
