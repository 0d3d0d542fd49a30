/* Call stacks as text. */
#include "base/text.h"
#include "code/callers.h"
#include "view/view.h"

#include <string.h>

enum { SHOWN_CALLS = 12, PLACE_SHARE = 3 };

static bool is_runtime(Call call) { return call_is_runtime(call.frame, call.source->function); }

static bool is_unnamed(Call call) { return !call.source->function; }
static bool is_main(Call call) { return g_strcmp0(call.source->function, "main") == 0; }

/* Only names are shown of the runtime, so its debug information is left unread. */
static void add_calls(GArray *calls, Code *code, FrameId id, bool whole, SourceFrame *name_only) {
  const Frame *frame = code_frame(code, id);
  if (!whole && frame->module && frame->module->runtime) {
    *name_only = (SourceFrame){.function = frame_function(frame)};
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

char *view_call_name(Call call) { return short_name(call); }
char *view_call_place(Call call) { return place_of(call, false); }

static size_t width_of(const char *text) { return (size_t)g_utf8_strlen(text, -1); }

static bool is_telling(Call call) {
  if (is_runtime(call) || is_unnamed(call) || frame_is_marker(call.frame)) return false;
  g_autofree char *name = short_name(call);
  return !function_is_helper(name);
}

static bool is_telling_in_program(Call call) {
  const Module *module = call.frame->module;
  return !(module && strstr(module->name, ".so")) && is_telling(call);
}

/* The index of the innermost, or the number of calls if there is none. */
static guint find_call(const Calls *calls, bool (*is_kind)(Call)) {
  guint index = 0;
  while (index < calls->calls->len && !is_kind(call_at(calls, index))) index++;
  return index;
}

static void print_call(Call call, int indent, bool whole, guint times) {
  g_autofree char *raw_place = place_of(call, whole);
  g_autofree char *place = text_fit_end(raw_place, whole ? SIZE_MAX : view_columns() / PLACE_SHARE);
  g_autofree char *repeats =
      times > 1 ? g_strdup_printf(is_unnamed(call) ? "  (%u unnamed calls)" : "  (%u times)", times)
                : g_strdup("");
  size_t room = view_columns() - (size_t)indent - width_of(place) - strlen(repeats) - 2;
  g_autofree char *raw_name = whole ? code_call_name(call.frame, call.source) : short_name(call);
  g_autofree char *name = text_fit_end(raw_name, whole ? SIZE_MAX : room);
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

static void print_gap(guint calls, int indent) {
  if (calls)
    printf("%*s%s... %u more (--full-stacks)%s\n", indent, "", style(STYLE_DIM), calls,
           style(STYLE_PLAIN));
}

/* However deep the libraries go, the program's own call into them is shown. */
static void print_remainder(const Calls *calls, guint next, int indent) {
  guint count = calls->calls->len;
  guint own = find_call(calls, is_telling_in_program);
  if (own >= next && own < count) {
    print_gap(own - next, indent);
    print_call(call_at(calls, own), indent, false, 1);
    next = own + 1;
  }
  print_gap(count - next, indent);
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
  if (next < count) print_remainder(&calls, next, indent);
  if (count == 0) printf("%*s%s\n", indent, "", analysis_empty_stack_name(view->analysis));
}

/* ---- On one line ----------------------------------------------------------------------------- */

static bool is_named_own(Call call) {
  return !is_runtime(call) && !is_unnamed(call) && !frame_is_marker(call.frame);
}
static bool is_own(Call call) { return !is_runtime(call); }
static bool is_any(Call call G_GNUC_UNUSED) { return true; }

static guint count_calls(const Calls *calls, bool (*is_kind)(Call)) {
  guint count = 0;
  for (guint i = 0; i < calls->calls->len; i++) count += is_kind(call_at(calls, i));
  return count;
}

/* A line has room for few calls, so it shows only the most telling kind that the stack has. */
static void keep_best_kind(Calls *calls) {
  enum { TELLING_NAMES = 3 };
  bool (*is_shown)(Call) = count_calls(calls, is_own) ? is_own : is_any;
  if (count_calls(calls, is_named_own) >= TELLING_NAMES) is_shown = is_named_own;
  const SourceFrame *previous = NULL;
  guint kept = 0;
  for (guint i = 0; i < calls->calls->len; i++) {
    Call call = call_at(calls, i);
    if (is_shown(call) && call.source != previous) g_array_index(calls->calls, Call, kept++) = call;
    previous = call.source;
  }
  g_array_set_size(calls->calls, kept);
}

static char *call_in_line(Call call, bool with_place) {
  g_autofree char *name = short_name(call);
  g_autofree char *place = place_of(call, false);
  g_autofree char *text =
      with_place && call.source->file ? g_strdup_printf("%s (%s)", name, place) : g_strdup(name);
  return text_safe(text);
}

/* The chosen calls, with "..." for each run of the others. */
static char *join_calls(const Calls *calls, const bool *chosen) {
  GString *line = g_string_new(NULL);
  bool first = true;
  for (guint i = 0; i < calls->calls->len; i++) {
    if (!chosen[i] && i > 0 && !chosen[i - 1]) continue;
    g_autofree char *text = chosen[i] ? call_in_line(call_at(calls, i), first) : g_strdup("...");
    g_string_append_printf(line, "%s%s", i ? " < " : "", text);
    first &= !chosen[i];
  }
  return g_string_free(line, false);
}

static bool choose_if_it_fits(const Calls *calls, bool *chosen, guint index, size_t columns) {
  if (index >= calls->calls->len || chosen[index]) return true;
  chosen[index] = true;
  g_autofree char *line = join_calls(calls, chosen);
  return chosen[index] = width_of(line) <= columns;
}

/* The first to get room is the program's own call, then the first past the allocator's wrappers,
 * which may be a library's, then the rest from the innermost. main() says little. */
static char *fit_calls(const Calls *calls, size_t columns) {
  guint count = calls->calls->len;
  g_autofree bool *chosen = g_new0(bool, count);
  guint telling = find_call(calls, is_telling) % count;
  guint own = find_call(calls, is_telling_in_program);
  guint needed = own < count && !is_main(call_at(calls, own)) ? own : telling;
  if (!choose_if_it_fits(calls, chosen, needed, columns)) {
    g_autofree char *alone = call_in_line(call_at(calls, needed), true);
    return text_fit_end(alone, columns);
  }
  choose_if_it_fits(calls, chosen, telling, columns);
  for (guint i = 0; i < count && choose_if_it_fits(calls, chosen, i, columns);) i++;
  for (guint i = telling; i < count && choose_if_it_fits(calls, chosen, i, columns);) i++;
  return join_calls(calls, chosen);
}

char *view_stack_line(View *view, StackId stack, size_t columns) {
  g_auto(Calls) calls = calls_of(view, stack, false);
  keep_best_kind(&calls);
  return calls.calls->len ? fit_calls(&calls, columns)
                          : g_strdup(analysis_empty_stack_name(view->analysis));
}
