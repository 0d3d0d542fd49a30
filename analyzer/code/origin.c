#include "code/origin.h"

#include "code/authors.h"

typedef struct {
  Code *code;
  CallPlace place;
  SiteOrigin borrowed; /* The best call of a library, for a stack that has none of the program's. */
} Search;

/* Among a library's calls, a line of Python or of Java says more than the interpreter's function.
 */
static void offer(Search *search, SiteOrigin origin) {
  const Frame *best = search->borrowed.call.frame;
  if (!best || (best->module && !origin.call.frame->module)) search->borrowed = origin;
}

static bool is_wrapper(const Search *search, Call call) {
  Wrappers *wrappers = search->code->wrappers;
  return wrappers_list(wrappers, call.source->function) ||
         (call.frame->module && !search->borrowed.call.frame &&
          wrappers_include(wrappers, search->place));
}

/* Whether the frame has a call of the program's, which is then `*origin`. */
static bool search_frame(Search *search, SiteOrigin *origin) {
  CallPlace *place = &search->place;
  const Frame *frame = code_frame(search->code, place->frames[place->at]);
  Author author = frame_author(frame);
  if (author == BY_RUNTIME || frame_is_marker(frame) ||
      (author == BY_LIBRARY && frame->module && search->borrowed.call.frame))
    return false;
  const SourceFrames *source = code_source(search->code, frame->id);
  for (place->inlined = 0; place->inlined < source->count; place->inlined++) {
    Call call = {frame, &source->frames[place->inlined]};
    author = call_author(call);
    place->in_container |= author == BY_RUNTIME;
    if (author == BY_RUNTIME || is_wrapper(search, call)) continue;
    *origin = (SiteOrigin){call, (uint32_t)place->at, search->borrowed.call.frame != NULL};
    if (author == BY_PROGRAM) return true;
    offer(search, (SiteOrigin){call, origin->depth, false});
  }
  return false;
}

/* Whether the call is an installed program's, into the library that it is a shell around. */
static bool enters_own_library(const Search *search, SiteOrigin origin) {
  const Module *program = origin.call.frame->module;
  if (!program || !module_is_installed(program)) return false;
  for (size_t at = origin.depth; at-- > 0;) {
    const Module *inner = code_frame(search->code, search->place.frames[at])->module;
    if (inner && inner != program && !inner->runtime) return module_is_named_after(inner, program);
  }
  return false;
}

static bool says_less_than_library(Call call) {
  const char *function = call.source->function;
  return call.frame->module && module_is_installed(call.frame->module) &&
         (!function || g_str_equal(function, "main"));
}

SiteOrigin code_origin_of_frames(Code *code, const FrameId *frames, size_t count) {
  Search search = {code, {frames, count, .at = 0}, .borrowed = {{0}, 0, false}};
  for (SiteOrigin origin; search.place.at < count; search.place.at++) {
    if (!search_frame(&search, &origin)) continue;
    if (origin.calls_library && enters_own_library(&search, origin)) break;
    if (!origin.calls_library || !says_less_than_library(origin.call)) return origin;
  }
  return search.borrowed;
}

SiteOrigin code_origin(Code *code, StackId stack) {
  FrameId frames[STACK_CAPACITY];
  return code_origin_of_frames(code, frames, stack_frames(code->stacks, stack, frames));
}
