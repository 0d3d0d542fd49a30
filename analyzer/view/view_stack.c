/* Call stacks as text. */
#include "base/text.h"
#include "code/authors.h"
#include "code/origin.h"
#include "view/view.h"

#include <string.h>

enum { SHOWN_CALLS = 12, PLACE_SHARE = 3 };

static bool is_runtime(Call call) { return call_author(call) == BY_RUNTIME; }

static bool is_unnamed(Call call) { return !call.source->function; }
static bool is_programs(Call call) { return call_author(call) == BY_PROGRAM && !is_unnamed(call); }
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
  Call callee; /* What the origin called, if that is on the stack and has a name. */
  bool calls_library;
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

/* What lies inside the origin needs no lines. */
static void start_at(Calls *calls, Code *code, SiteOrigin origin, const FrameId *frames) {
  const SourceFrames *source = origin.call.frame->source;
  g_array_remove_range(calls->calls, 0, (guint)(origin.call.source - source->frames));
  calls->calls_library = origin.calls_library;
  if (origin.call.source > source->frames) {
    calls->callee = (Call){origin.call.frame, origin.call.source - 1};
  } else if (origin.depth) {
    const Frame *inner = code_frame(code, frames[origin.depth - 1]);
    calls->names[0] = (SourceFrame){.function = frame_function(inner)};
    if (calls->names[0].function && !frame_is_marker(inner))
      calls->callee = (Call){inner, calls->names};
  }
}

static Calls calls_of(View *view, StackId stack, bool whole) {
  Code *code = view->analysis->code;
  FrameId frames[STACK_CAPACITY];
  size_t count = stack_frames(code->stacks, stack, frames);
  SiteOrigin origin = whole ? (SiteOrigin){0} : code_origin_of_frames(code, frames, count);
  Calls calls = {g_array_new(false, false, sizeof(Call)), .names = g_new(SourceFrame, count)};
  for (size_t i = origin.depth; i < count; i++)
    add_calls(calls.calls, code, frames[i], whole, &calls.names[i]);
  if (origin.call.frame) start_at(&calls, code, origin, frames);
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

/* "via xmalloc" after `separator`, or "". */
static char *describe_callee(Call callee, const char *separator) {
  if (!callee.frame || is_unnamed(callee)) return g_strdup("");
  g_autofree char *name = short_name(callee);
  g_autofree char *fitted = text_fit_end(name, view_columns() / PLACE_SHARE);
  return g_strconcat(separator, "via ", fitted, NULL);
}

/* The index of the executable's own call into its shared libraries, or the number of calls. */
static guint find_executables_call(const Calls *calls) {
  guint index = 0;
  for (; index < calls->calls->len; index++) {
    Call call = call_at(calls, index);
    bool is_shared = call.frame->module && strstr(call.frame->module->name, ".so");
    if (!is_shared && is_programs(call)) break;
  }
  return index;
}

static void print_call(Call call, int indent, bool whole, guint times, Call callee) {
  g_autofree char *raw_place = place_of(call, whole);
  g_autofree char *place = text_fit_end(raw_place, whole ? SIZE_MAX : view_columns() / PLACE_SHARE);
  g_autofree char *repeats =
      times > 1 ? g_strdup_printf(is_unnamed(call) ? "  (%u unnamed calls)" : "  (%u times)", times)
                : g_strdup("");
  size_t room = view_columns() - (size_t)indent - width_of(place) - strlen(repeats) - 2;
  g_autofree char *raw_name = whole ? code_call_name(call.frame, call.source) : short_name(call);
  g_autofree char *name = text_fit_end(raw_name, whole ? SIZE_MAX : room);
  g_autofree char *via = describe_callee(callee, "  ");
  if (width_of(name) + width_of(via) > room) *via = '\0';
  printf("%*s%s%s%s%s%s%s%s%s\n", indent, "", is_runtime(call) ? style(STYLE_DIM) : "", name,
         style(STYLE_DIM), *place ? "  " : "", place, repeats, via, style(STYLE_PLAIN));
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

/* However deep its libraries go, the executable's call into them is shown. */
static void print_remainder(const Calls *calls, guint next, int indent) {
  guint count = calls->calls->len;
  guint own = find_executables_call(calls);
  if (own >= next && own < count) {
    print_gap(own - next, indent);
    print_call(call_at(calls, own), indent, false, 1, (Call){0});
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
    print_call(call, indent, whole, is_runtime(call) ? 1 : end - next,
               next ? (Call){0} : calls.callee);
    next = end;
  }
  print_remainder(&calls, next, indent);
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
  if (calls->calls->len && is_programs(call_at(calls, 0)) && !call_at(calls, 0).frame->module)
    is_shown = is_programs; /* An interpreter's frames lie between those of its program. */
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

/* The origin, those of its callers that are chosen, and "..." for each run of the others. */
static char *join_calls(const char *origin, const Calls *calls, const bool *chosen) {
  GString *line = g_string_new(origin);
  for (guint i = 1; i < calls->calls->len; i++) {
    if (!chosen[i] && !chosen[i - 1]) continue;
    g_autofree char *text = chosen[i] ? call_in_line(call_at(calls, i), false) : g_strdup("...");
    g_string_append_printf(line, " < %s", text);
  }
  return g_string_free(line, false);
}

static bool choose_if_it_fits(const char *origin, const Calls *calls, bool *chosen, guint index,
                              size_t columns) {
  if (chosen[index]) return true;
  chosen[index] = true;
  g_autofree char *line = join_calls(origin, calls, chosen);
  return chosen[index] = width_of(line) <= columns;
}

/* The first to get room is the origin, then the library that it called, then the executable's call
 * into its own libraries, then the rest from the innermost. main() says little. */
static char *fit_calls(const Calls *calls, size_t columns) {
  guint count = calls->calls->len;
  g_autofree char *alone = call_in_line(call_at(calls, 0), true);
  g_autofree char *via = describe_callee(calls->calls_library ? calls->callee : (Call){0}, " ");
  g_autofree char *origin =
      g_strconcat(alone, width_of(alone) + width_of(via) <= columns ? via : "", NULL);
  g_autofree bool *chosen = g_new0(bool, count);
  if (!choose_if_it_fits(origin, calls, chosen, 0, columns)) return text_fit_end(origin, columns);
  guint own = find_executables_call(calls);
  if (own < count && !is_main(call_at(calls, own)))
    choose_if_it_fits(origin, calls, chosen, own, columns);
  for (guint i = 1; i < count && choose_if_it_fits(origin, calls, chosen, i, columns);) i++;
  return join_calls(origin, calls, chosen);
}

char *view_stack_line(View *view, StackId stack, size_t columns) {
  g_auto(Calls) calls = calls_of(view, stack, false);
  keep_best_kind(&calls);
  return calls.calls->len ? fit_calls(&calls, columns)
                          : g_strdup(analysis_empty_stack_name(view->analysis));
}
