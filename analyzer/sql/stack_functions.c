/* Functions of a call site. They see inlined calls too. */
#include "base/text.h"
#include "code/origin.h"
#include "index/index.h"
#include "sql/functions.h"
#include "tables/callsites.h"

#include <inttypes.h>

typedef struct {
  Code *code;
  size_t count;
  FrameId ids[STACK_CAPACITY];
} Frames;

static void find_frames(const SqlCall *call, Frames *frames) {
  index_update(call->storage->analysis, NULL);
  frames->code = call->storage->analysis->code;
  frames->count = callsites_frames(call->storage->callsites, call_integer(call, 0), frames->ids);
}

static void add_call(GString *text, const Frame *frame, const SourceFrame *source) {
  g_autofree char *name = code_call_name(frame, source);
  g_string_append_printf(text, "%s%s", text->len ? " < " : "", name);
  if (source->file && source->line)
    g_string_append_printf(text, " (%s:%" PRIu32 ")", text_base_name(source->file), source->line);
}

static bool callsite_text(const SqlCall *call, G_GNUC_UNUSED GError **error) {
  Frames frames;
  find_frames(call, &frames);
  if (!frames.count) return true;
  int64_t wanted = call->count > 1 ? call_integer(call, 1) : INT64_MAX;
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < frames.count && wanted > 0; i++) {
    const SourceFrames *source = code_source(frames.code, frames.ids[i]);
    for (size_t j = 0; j < source->count && wanted > 0; j++, wanted--)
      add_call(text, code_frame(frames.code, frames.ids[i]), &source->frames[j]);
  }
  sqlite3_result_text(call->context, g_string_free(text, FALSE), -1, g_free);
  return true;
}

static bool callsite_function(const SqlCall *call, G_GNUC_UNUSED GError **error) {
  Frames frames;
  find_frames(call, &frames);
  if (!frames.count) return true;
  FrameId first = frames.ids[0];
  Call origin = code_origin_of_frames(frames.code, frames.ids, frames.count).call;
  if (!origin.frame)
    origin = (Call){code_frame(frames.code, first), code_source(frames.code, first)->frames};
  char *name = code_call_name(origin.frame, origin.source);
  sqlite3_result_text(call->context, name, -1, g_free);
  return true;
}

/* What is known for one pattern. SQLite keeps it for as long as that argument is a constant. */
typedef struct {
  GHashTable *callsites, *frames; /* An Answer, by id. */
} Matches;

typedef enum { UNKNOWN, ABSENT, PRESENT } Answer;

static Matches *matches_new(void) {
  Matches *matches = g_new(Matches, 1);
  *matches = (Matches){g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
  return matches;
}

static void matches_free(void *pointer) {
  Matches *matches = pointer;
  g_hash_table_unref(matches->callsites);
  g_hash_table_unref(matches->frames);
  g_free(matches);
}

static Answer recall(GHashTable *answers, size_t id) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(answers, GSIZE_TO_POINTER(id)));
}

static Answer remember(GHashTable *answers, size_t id, bool present) {
  Answer answer = present ? PRESENT : ABSENT;
  g_hash_table_insert(answers, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(answer));
  return answer;
}

static bool stack_matches(const SqlCall *call, Matches *matches) {
  Frames frames;
  find_frames(call, &frames);
  for (const FrameId *id = frames.ids; id < frames.ids + frames.count; id++) {
    Answer answer = recall(matches->frames, *id)
                        ?: remember(matches->frames, *id,
                                    code_calls_match(frames.code, *id, call_text(call, 1)));
    if (answer == PRESENT) return true;
  }
  return false;
}

static bool stack_contains(const SqlCall *call, G_GNUC_UNUSED GError **error) {
  Matches *known = sqlite3_get_auxdata(call->context, 1);
  Matches *matches = known ?: matches_new();
  size_t id = (size_t)call_integer(call, 0);
  Answer answer = recall(matches->callsites, id)
                      ?: remember(matches->callsites, id, stack_matches(call, matches));
  sqlite3_result_int(call->context, answer == PRESENT);
  if (!known) sqlite3_set_auxdata(call->context, 1, matches, matches_free);
  return true;
}

const SqlFunction stack_functions[] = {
    {"callsite_text", 1, 2, callsite_text, "callsite_id [, calls]",
     "The stack, innermost first, as 'parse (csv.c:88) < main (main.c:12)'"},
    {"callsite_function", 1, 1, callsite_function, "callsite_id",
     "The function of its origin: the innermost that the program's author wrote"},
    {"stack_contains", 2, 2, stack_contains, "callsite_id, pattern",
     "Whether a function on the stack matches, as for --function"},
    {0},
};
