#include "compare/matching.h"

#include "code/call_texts.h"
#include "symbols/identity.h"

#include <inttypes.h>

typedef enum {
  BY_FUNCTION, /* The other recording has another build of the module, or none. */
  BY_LINE,     /* It has the same build. */
  BY_OFFSET, /* The same build with other symbols, as when packed where debug files are missing. */
} Matching;

struct Matcher {
  Matching *by_module;
  CallTexts *texts;
};

/* A build is the same wherever it is installed. */
static char *build_of(const Module *module) {
  const ModuleIdentity *identity = &module->identity;
  if (identity->build_id_bytes) return module_identity_build_id(identity);
  return module_key("", "", identity->file_size, identity->mtime_ns);
}

/* For each module of `code`, the same build in `other`, or NULL. */
static const Module **find_twins(const Code *code, const Code *other) {
  g_autoptr(GHashTable) builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < other->modules->len; i++)
    g_hash_table_insert(builds, build_of(other->modules->pdata[i]), other->modules->pdata[i]);
  const Module **twins = g_new(const Module *, code->modules->len);
  for (guint i = 0; i < code->modules->len; i++) {
    g_autofree char *build = build_of(code->modules->pdata[i]);
    twins[i] = g_hash_table_lookup(builds, build);
  }
  return twins;
}

static bool read_alike(const SourceFrames *a, const SourceFrames *b) {
  return a->count == b->count && a->frames[0].line == b->frames[0].line &&
         g_strcmp0(a->frames[0].function, b->frames[0].function) == 0;
}

static Matching *choose_matchings(Code *code, Code *other) {
  const Module **twins = find_twins(code, other);
  Matching *matchings = g_new(Matching, code->modules->len);
  for (guint i = 0; i < code->modules->len; i++) matchings[i] = twins[i] ? BY_LINE : BY_FUNCTION;
  for (FrameId id = FRAME_FIRST_DEFINED; id < code->frames->len; id++) {
    const Frame *frame = code_frame(code, id);
    if (!frame->module) continue;
    uint32_t module = frame->module->id;
    if (matchings[module] != BY_LINE) continue;
    const Frame *twin = g_hash_table_lookup(
        other->frame_set, &(Frame){.module = twins[module], .offset = frame->offset});
    if (twin && !read_alike(code_source(code, id), code_source(other, twin->id)))
      matchings[module] = BY_OFFSET;
  }
  g_free(twins);
  return matchings;
}

static char *text_of_call(const void *context, const Frame *frame, const SourceFrame *call) {
  const Matcher *matcher = context;
  Matching matching = frame->module ? matcher->by_module[frame->module->id] : BY_FUNCTION;
  if (matching == BY_FUNCTION)
    return g_strdup(call->function || !frame->module ? call->function : frame->module->name);
  if (matching == BY_LINE && call->function)
    return g_strdup_printf("%s:%" PRIu32, call->function, call->line);
  /* Only one side may know of inlined calls, so they must add nothing to the offset. */
  if (call != frame->source->frames) return g_strdup("");
  g_autofree char *build = build_of(frame->module);
  return g_strdup_printf("%s+%" PRIx64, build, frame->offset);
}

Matcher *matcher_new(Code *code, Code *other) {
  Matcher *matcher = g_new(Matcher, 1);
  *matcher = (Matcher){.by_module = choose_matchings(code, other),
                       .texts = call_texts_new(code, text_of_call, matcher)};
  return matcher;
}

void matcher_free(Matcher *matcher) {
  call_texts_free(matcher->texts);
  g_free(matcher->by_module);
  g_free(matcher);
}

uint64_t matcher_key(Matcher *matcher, StackId stack) {
  return call_texts_hash(matcher->texts, stack);
}
