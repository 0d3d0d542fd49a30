/* Call stacks as text. */
#include "base/text.h"
#include "code/callers.h"
#include "view/view.h"

#include <string.h>

enum { SHOWN_CALLS = 12, PLACE_COLUMNS = 36 };

static bool is_runtime(Call call) { return call_is_runtime(call.frame, call.source->function); }

static bool is_unnamed(Call call) { return !call.source->function; }
static bool is_main(Call call) { return g_strcmp0(call.source->function, "main") == 0; }

/* Only names are shown of the runtime, so its debug information is left unread. */
static void add_calls(GArray *calls, Code *code, FrameId id, bool whole, SourceFrame *name_only) {
  const Frame *frame = code_frame(code, id);
  if (!whole && frame->module && frame->module->runtime) {
    *name_only =
        (SourceFrame){.function = module_symbols_function(frame->module->symbols, frame->offset)};
    g_array_append_val(calls, ((Call){frame, name_only}));
    return;
  }
  const SourceFrames *source = code_source(code, id);
  for (size_t i = 0; i < source->count; i++)
    g_array_append_val(calls, ((Call){frame, &source->frames[i]}));
}

typedef struct {
  GArray *calls;
  SourceFrame *names;
} Calls;

static void calls_clear(Calls *calls) {
  g_array_unref(calls->calls);
  g_free(calls->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Calls, calls_clear)

static Call call_at(const Calls *calls, guint index) {
  return g_array_index(calls->calls, Call, index);
}

/* What starts a process or a thread says nothing about it. */
static void drop_start_up(Calls *calls) {
  guint count = calls->calls->len;
  for (guint i = count; i-- > 0;)
    if (is_main(call_at(calls, i))) {
      g_array_set_size(calls->calls, i + 1);
      return;
    }
  if (count > 2 && is_runtime(call_at(calls, count - 2)) && call_at(calls, count - 1).frame->module)
    count--;
  while (count > 0 && is_runtime(call_at(calls, count - 1))) count--;
  if (count > 0) g_array_set_size(calls->calls, count);
}

static Calls calls_of(View *view, StackId stack, bool whole) {
  Code *code = view->analysis->code;
  Calls calls = {g_array_new(false, false, sizeof(Call)),
                 g_new(SourceFrame, stacks_at(code->stacks, stack)->depth)};
  SourceFrame *name = calls.names;
  FOR_EACH_FRAME(frame, code->stacks, stack) add_calls(calls.calls, code, frame, whole, name++);
  if (!whole) drop_start_up(&calls);
  return calls;
}

static char *short_name(Call call) {
  g_autofree char *name = code_call_name(call.frame, call.source);
  return call.source->function && call.frame->module ? text_short_function(name)
                                                     : g_steal_pointer(&name);
}

/* "csv.c:88", or else the module of a named function, or else "". */
static char *place_of(Call call, bool whole) {
  const char *file = call.source->file;
  if (file) return g_strdup_printf("%s:%u", whole ? file : text_base_name(file), call.source->line);
  return g_strdup(call.frame->module && call.source->function ? call.frame->module->name : "");
}

static void print_call(Call call, int indent, bool whole, guint times) {
  g_autofree char *raw_place = place_of(call, whole);
  g_autofree char *place = text_fit(raw_place, whole ? SIZE_MAX : PLACE_COLUMNS);
  g_autofree char *repeats =
      times > 1 ? g_strdup_printf(is_unnamed(call) ? "  (%u unnamed calls)" : "  (%u times)", times)
                : g_strdup("");
  size_t room = VIEW_COLUMNS - (size_t)indent - strlen(place) - strlen(repeats) - 2;
  g_autofree char *raw_name = whole ? code_call_name(call.frame, call.source) : short_name(call);
  g_autofree char *name = text_fit(raw_name, whole ? SIZE_MAX : room);
  printf("%*s%s%s%s%s%s%s%s\n", indent, "", is_runtime(call) ? style(STYLE_DIM) : "", name,
         style(STYLE_DIM), *place ? "  " : "", place, repeats, style(STYLE_PLAIN));
}

/* Whether two neighbouring calls are shown as one: the runtime's own, those with no names in one
 * module, or a call that recurses. */
static bool folds_with(Call call, Call next) {
  if (is_runtime(call)) return is_runtime(next);
  if (is_unnamed(call)) return is_unnamed(next) && next.frame->module == call.frame->module;
  return next.source == call.source;
}

static guint run_end(const Calls *calls, guint first) {
  guint end = first + 1;
  while (end < calls->calls->len && folds_with(call_at(calls, first), call_at(calls, end))) end++;
  return end;
}

void view_print_stack(View *view, StackId stack, int indent) {
  bool whole = view->full_stacks;
  g_auto(Calls) calls = calls_of(view, stack, whole);
  guint count = calls.calls->len;
  guint next = 0;
  for (int shown = 0; next < count && (whole || shown < SHOWN_CALLS || next + 1 == count);
       shown++) {
    guint end = whole ? next + 1 : run_end(&calls, next);
    Call call = call_at(&calls, is_runtime(call_at(&calls, next)) ? end - 1 : next);
    print_call(call, indent, whole, is_runtime(call) ? 1 : end - next);
    next = end;
  }
  if (next < count)
    printf("%*s%s... %u more (--full-stacks)%s\n", indent, "", style(STYLE_DIM), count - next,
           style(STYLE_PLAIN));
  if (count == 0) printf("%*s[no stack]\n", indent, "");
}

static void append_call(GString *line, Call call) {
  g_autofree char *name = short_name(call);
  g_autofree char *place = place_of(call, false);
  if (line->len)
    g_string_append_printf(line, " < %s", name);
  else
    g_string_printf(line, call.source->file ? "%s (%s)" : "%s", name, place);
}

static bool is_named_own(Call call) {
  return !is_runtime(call) && !is_unnamed(call) && call.frame->module;
}
static bool is_own(Call call) { return !is_runtime(call); }
static bool is_any(Call call G_GNUC_UNUSED) { return true; }

static guint count_calls(const Calls *calls, bool (*is_kind)(Call)) {
  guint count = 0;
  for (guint i = 0; i < calls->calls->len; i++) count += is_kind(call_at(calls, i));
  return count;
}

/* A line has room for few calls, so it shows only the most telling kind that the stack has. */
char *view_stack_line(View *view, StackId stack, size_t columns) {
  enum { TELLING_NAMES = 3 };
  g_auto(Calls) calls = calls_of(view, stack, false);
  bool (*is_shown)(Call) = count_calls(&calls, is_own) ? is_own : is_any;
  if (count_calls(&calls, is_named_own) >= TELLING_NAMES) is_shown = is_named_own;
  g_autoptr(GString) line = g_string_new(NULL);
  for (guint i = 0; i < calls.calls->len && line->len <= columns; i++) {
    Call call = call_at(&calls, i);
    bool recurses = i > 0 && call_at(&calls, i - 1).source == call.source;
    if (is_shown(call) && !recurses) append_call(line, call);
  }
  return text_fit(line->len ? line->str : "[no stack]", columns);
}
