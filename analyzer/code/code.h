/* The modules and return addresses of an analysis. Both are interned by what they are and not by
 * where they were loaded, so thousands of processes look up each symbol once. */
#ifndef HEAPLEDGER_CODE_CODE_H
#define HEAPLEDGER_CODE_CODE_H

#include "read/stream_stacks.h"
#include "symbols/symbolizer.h"

typedef struct {
  uint32_t id; /* Its index in Code.modules. */
  ModuleIdentity identity;
  const char *name; /* The last part of the path. */
  bool runtime;     /* The C or C++ runtime, which allocates on behalf of its callers. */
  bool cxx_runtime; /* The C++ standard library. */
  bool allocator;   /* jemalloc, mimalloc or tcmalloc, which count as runtime too. */
  bool loader;      /* The dynamic loader, which is part of the runtime. */
  ModuleSymbols *symbols;
} Module;

typedef enum {
  FRAME_IS_NATIVE,    /* A return address in a module. */
  FRAME_IS_GENERATED, /* In code that the program made while it ran, such as FRAME_UNKNOWN_CODE. */
  FRAME_IS_PYTHON,    /* A line of a Python function. */
  FRAME_IS_GAP,       /* It stands for the frames that were not recorded: FRAME_CUT. */
} FrameKind;

typedef struct {
  FrameKind kind;
  const Module *module; /* NULL unless it is native. */
  uint64_t offset;      /* The return address less the load bias. */
  uint64_t key;         /* Private: not 0 if it is from code_intern_generated(). */
  FrameId id;
  uint8_t callee;             /* The Callee that it was seen to call. */
  FrameId named_like;         /* Private: with a key, the frame whose name it has. */
  bool may_be_hidden;         /* Private: it had no name when that was decided. */
  const SourceFrames *source; /* Private: use code_source(). */
} Frame;

typedef struct {
  Symbolizer *symbolizer;
  Stacks *stacks;
  GPtrArray *modules; /* Module * */
  GPtrArray *frames;  /* Frame *, by FrameId */
  GHashTable *module_set, *frame_set, *stack_by_source;
  GHashTable *packages;      /* Of Python files, by their interned names. See code/packages.h. */
  GPtrArray *own_sources;    /* The SourceFrames that are not the symbolizer's. */
  struct Wrappers *wrappers; /* For code/origin.h. The index sets it, and frees it. */
} Code;

Code *code_new(const SymbolOptions *options);
void code_free(Code *code);

const Module *code_intern_module(Code *code, const ModuleIdentity *identity);
FrameId code_intern_frame(Code *code, const Module *module, uint64_t offset);
/* The same for a frame of a trace, or FRAME_HIDDEN if stacks leave it out. */
FrameId code_define_frame(Code *code, const Module *module, uint64_t offset);

void code_note_callee(Code *code, FrameId id, uint64_t callee);

/* A frame outside every module, which the recording itself names. It copies the strings. The
 * function is not NULL. */
FrameId code_intern_named_frame(Code *code, FrameKind kind, SourceFrame call);

/* The first that is given for a file stays. */
void code_set_package(Code *code, const char *file, const char *package);

#define UNNAMED_GENERATED_CODE "[generated code]"

/* A return address in generated code, which `key` tells from all others. Its name may come, or
 * come into doubt, after stacks with it were saved; so it borrows that of a named frame. */
FrameId code_intern_generated(Code *code, uint64_t key);
void code_name_generated(Code *code, FrameId id, FrameId named);

/* The modules and the frames. Loads only into a new one, and fails if symbols that were lacking now
 * say that one of those frames is to be left out. */
void code_archive(Code *code, Archive *archive);

static inline const Frame *code_frame(const Code *code, FrameId id) {
  return code->frames->pdata[id];
}

/* Whether it is FRAME_CUT or FRAME_UNKNOWN_CODE, which stand for code that is not known. */
static inline bool frame_is_marker(const Frame *frame) { return frame->id < FRAME_FIRST_DEFINED; }

/* The function that the frame's other calls are inlined into, or NULL. The symbol table is enough
 * for this, and is far cheaper than the debug information. */
const char *frame_function(const Frame *frame);

/* The calls at a frame, innermost first. Never empty. The two markers are functions named
 * "[stack cut]" and "[unknown code]". */
const SourceFrames *code_source(Code *code, FrameId id);

/* One call of a function, be it inlined or not. */
typedef struct {
  const Frame *frame;
  const SourceFrame *source;
} Call;

/* Goes through a stack's calls, innermost first. It looks up each frame when it gets there. */
typedef struct {
  Code *code;
  StackWalk frames;
  const Frame *frame;
  const SourceFrame *next, *end;
} CallWalk;

static inline CallWalk call_walk(Code *code, StackId stack) {
  return (CallWalk){code, stack_walk(code->stacks, stack), NULL, NULL, NULL};
}

bool call_next(CallWalk *walk, Call *call);

#define FOR_EACH_CALL(call, of, stack)                                                             \
  for (CallWalk call##_calls = call_walk(of, stack); call##_calls.code; call##_calls.code = NULL)  \
    for (Call call = {0}; call_next(&call##_calls, &call);)

/* "native", "python" or "jit". */
const char *frame_language(const Frame *frame);

/* Whether the function of any of those calls matches. See base/pattern.h. */
bool code_calls_match(Code *code, FrameId id, const char *pattern);

/* A call's function, or else "libfoo.so+0x1a2b". The caller frees it. */
char *code_call_name(const Frame *frame, const SourceFrame *call);

/* Of a stack's functions, files and lines, but for `left_out` outermost frames. */
uint64_t code_hash_source(Code *code, StackId stack, size_t left_out);

/* The first stack that was asked about whose functions, files and lines are those of `stack`, as
 * for the copies of a call in an unrolled loop. It looks up every frame. */
StackId code_same_source(Code *code, StackId stack);

#endif
