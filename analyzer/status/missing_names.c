#include "status/missing_names.h"

#include "code/authors.h"
#include "index/index.h"

/* What the frames of one module say. */
typedef struct {
  bool is_own_program;
  bool has_frames, has_nameless, has_files;
} Naming;

typedef struct {
  Code *code;
  const char *pattern;
  bool has_match;
  Vector is_seen; /* bool, by frame */
  Vector namings; /* Naming, by module */
} Survey;

static void survey_clear(Survey *survey) {
  vector_clear(&survey->is_seen);
  vector_clear(&survey->namings);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static Naming *naming_of(Survey *survey, const Module *module) {
  return VECTOR_AT(&survey->namings, Naming, module->id);
}

static void survey_frame(Survey *survey, FrameId id) {
  bool *is_seen = VECTOR_AT(&survey->is_seen, bool, id);
  if (*is_seen) return;
  *is_seen = true;
  if (survey->pattern) survey->has_match |= code_calls_match(survey->code, id, survey->pattern);
  const Frame *frame = code_frame(survey->code, id);
  if (!frame->module || frame->module->runtime) return;
  Naming *naming = naming_of(survey, frame->module);
  naming->is_own_program &= frame_author(frame) == BY_PROGRAM;
  if (!naming->is_own_program && !survey->pattern) return;
  const SourceFrame *call = code_source(survey->code, id)->frames;
  naming->has_frames = true;
  naming->has_nameless |= !call->function;
  naming->has_files |= call->file != NULL;
}

static Survey survey_stacks(Analysis *analysis, const char *pattern) {
  Survey survey = {analysis->code, .pattern = pattern};
  g_autoptr(GPtrArray) processes = analysis_selected(analysis);
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    const Module *program = process_program(process);
    if (program && !naming_of(&survey, program)->has_frames)
      naming_of(&survey, program)->is_own_program = !module_is_installed(program);
    g_autoptr(GArray) bins = index_bare_bins(analysis, process);
    for (guint j = 0; j < bins->len; j++)
      FOR_EACH_FRAME(frame, analysis->code->stacks, g_array_index(bins, Bin, j).stack)
        survey_frame(&survey, frame);
  }
  return survey;
}

/* A function that never allocated is on no stack. */
static bool has_symbol(Survey *survey) {
  for (guint i = 0; i < survey->code->modules->len; i++) {
    const Module *module = survey->code->modules->pdata[i];
    if (naming_of(survey, module)->has_frames &&
        module_symbols_has_function(module->symbols, survey->pattern))
      return true;
  }
  return false;
}

const Module *module_that_hides_functions(Analysis *analysis, const char *pattern) {
  g_auto(Survey) survey = survey_stacks(analysis, pattern);
  const Module *stripped = NULL;
  for (guint i = 0; i < analysis->code->modules->len; i++) {
    const Module *module = analysis->code->modules->pdata[i];
    const Naming *naming = naming_of(&survey, module);
    if (!naming->has_nameless) continue;
    if (naming->is_own_program) return module;
    stripped = stripped ?: module;
  }
  return stripped && pattern && !survey.has_match && !has_symbol(&survey) ? stripped : NULL;
}

const Module *module_that_hides_files(Analysis *analysis) {
  g_auto(Survey) survey = survey_stacks(analysis, NULL);
  for (guint i = 0; i < analysis->code->modules->len; i++) {
    const Module *module = analysis->code->modules->pdata[i];
    const Naming *naming = naming_of(&survey, module);
    if (naming->has_frames && !naming->has_files) return module;
  }
  return NULL;
}
