#include "code/perf_names.h"

#include <string.h>

static const char V8_TIERS[] = "~^+*";

/* What follows the kind in "JS:*render /app/page.js:12:5", or NULL for any other name. */
static const char *after_v8_kind(const char *name) {
  static const char *const kinds[] = {
      "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (g_str_has_prefix(name, kinds[i])) return name + strlen(kinds[i]);
  return NULL;
}

bool perf_name_is_interpreted(const char *name) {
  const char *rest = after_v8_kind(name);
  return rest && (*rest == '~' || g_str_has_prefix(name, "InterpretedFunction:"));
}

/* Takes ":NUMBER" off the end. Returns 0 if that is not there. */
static uint32_t cut_number(char *text) {
  char *colon = strrchr(text, ':');
  guint64 number = 0;
  if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX, &number, NULL)) return 0;
  *colon = '\0';
  return (uint32_t)number;
}

/* Both a function's name ("get size") and a path may have spaces in them. */
static char *space_before_file(char *text) {
  return strstr(text, " file:") ?: strstr(text, " /") ?: strrchr(text, ' ');
}

static SourceFrame split_v8_name(char *text) {
  if (*text && strchr(V8_TIERS, *text)) text++;
  SourceFrame call = {.function = text};
  char *space = space_before_file(text);
  uint32_t last = space ? cut_number(space) : 0;
  if (!last) return call;
  *space = '\0';
  call.line = cut_number(space + 1) ?: last;
  call.file = space[1] ? space + 1 : NULL;
  if (call.file && g_str_has_prefix(call.file, "file://")) call.file += strlen("file://");
  if (!*text) call.function = "(anonymous)";
  return call;
}

FrameId perf_name_intern(Code *code, const char *name) {
  g_autofree char *of_v8 = name ? g_strdup(after_v8_kind(name)) : NULL;
  SourceFrame call = {.function = name ?: UNNAMED_GENERATED_CODE};
  return code_intern_named_frame(code, FRAME_IS_GENERATED, of_v8 ? split_v8_name(of_v8) : call);
}
