/* Turns a module and an offset into function, file and line, or into a global variable.
 *
 * Everything is lazy: no file is opened until a module is asked a question, and each answer is
 * cached. No query fails. What is not known for certain is NULL, never a guess: a file is used
 * only if it is the one that was recorded, and a symbol only for addresses that it covers.
 *
 * Results live as long as their Symbolizer. Their strings are valid UTF-8 and interned, so equal
 * strings of one Symbolizer are equal pointers. They may hold control characters and markup.
 * Nothing here is thread-safe. */
#ifndef HEAPLEDGER_SYMBOLS_SYMBOLIZER_H
#define HEAPLEDGER_SYMBOLS_SYMBOLIZER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Symbolizer Symbolizer;
typedef struct ModuleSymbols ModuleSymbols;
typedef struct DebugInfo DebugInfo;

/* Where to look for files. All zeros is the default. */
typedef struct {
  char *sysroot;          /* Recorded paths and /usr/lib/debug are tried under it first. */
  char **debug_dirs;      /* Ends with NULL. They hold debug files or copies of the modules. */
  gboolean debuginfod;    /* Ask the servers in DEBUGINFOD_URLS for what is not on this machine. */
  GHashTable *recordings; /* The symbolizer's own: the set of directories that hold traces. */
} SymbolOptions;

/* What RECORD_MODULE says about a file. Size and mtime matter only if there is no build id. */
typedef struct {
  const char *path;
  const uint8_t *build_id;
  size_t build_id_bytes;
  uint64_t file_size;
  uint64_t mtime_ns;
} ModuleIdentity;

/* What a function's declaration says of the blocks that it may hand out. Packs store these. */
typedef enum {
  SIGNATURE_UNKNOWN,
  SIGNATURE_ALLOCATOR, /* It takes an integer, and gives a `void *`. */
  SIGNATURE_BYTES,     /* It takes something, and gives a `void *` or a `char *`. */
  SIGNATURE_OBJECT,    /* It takes something, and gives another pointer. */
  SIGNATURE_OTHER,
} Signature;

typedef struct {
  const char *function; /* Demangled, without a clone suffix such as ".cold". NULL if unknown. */
  const char *file;     /* NULL if unknown. */
  uint32_t line;        /* Of the call. 0 if unknown. */
  Signature signature;
} SourceFrame;

/* The calls at one address, innermost first. All but the last are inlined. Never empty. */
typedef struct {
  size_t count;
  SourceFrame frames[];
} SourceFrames;

/* Copies `options`, which may be NULL. */
Symbolizer *symbolizer_new(const SymbolOptions *options);
void symbolizer_free(Symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

/* Uses the pack and the kept symbols of the recording in `directory`. Call it before any query
 * about that recording. Repeating it costs little. A damaged pack is ignored, with a warning. */
void symbolizer_use_pack(Symbolizer *symbolizer, const char *directory);

typedef struct {
  size_t modules, missing_modules, frames, variables;
} PackTotals;

/* The contents of a pack with every answer that module_symbols_frames has given, and the variables
 * of every module. */
GBytes *symbolizer_pack(Symbolizer *symbolizer, PackTotals *totals);

/* As a private file, whole or not at all. Root gives it to `owner`. */
bool pack_save(GBytes *pack, const char *path, uid_t owner, bool syncs, GError **error);

/* Adds to the recording's kept symbols, if it can: for each frame that was noted, all that has been
 * looked up, or else its function. They answer only where no file or pack has as much to say. */
void symbolizer_keep(Symbolizer *symbolizer, const char *directory, uid_t owner);
void module_symbols_note(ModuleSymbols *module, uint64_t return_offset);

/* Copies `identity`. Equal identities give the same pointer, so processes share the work. */
ModuleSymbols *symbolizer_module(Symbolizer *symbolizer, const ModuleIdentity *identity);

/* `text` as one of the symbolizer's strings, for a name that comes from elsewhere. NULL if it is
 * empty. */
const char *symbolizer_intern(Symbolizer *symbolizer, const char *text);

/* One sentence (char *) for each module that was asked about and is missing or has changed.
 * Read it after the last query. */
const GPtrArray *symbolizer_warnings(const Symbolizer *symbolizer);

/* `return_offset` is a return address less the load bias, as in RECORD_FRAME: the call before it
 * is looked up. The first query of a module reads its debug information. */
const SourceFrames *module_symbols_frames(ModuleSymbols *module, uint64_t return_offset);

/* The function of the last of those frames, or NULL. It needs only the symbol table, so it is
 * much cheaper, but it does not see inlined functions. */
const char *module_symbols_function(ModuleSymbols *module, uint64_t return_offset);

/* Adds to `names` every symbol (const char *) of that function as the linker spells it: mangled,
 * and with any suffix. These two need the module's file, and give no warning without it. */
void module_symbols_aliases(ModuleSymbols *module, uint64_t return_offset, GPtrArray *names);

/* Whether those are of several functions, whose code was the same. */
bool module_symbols_is_merged(ModuleSymbols *module, uint64_t return_offset);

/* The linker's name of the function that is called there. NULL for a call through a pointer. */
const char *module_symbols_callee(ModuleSymbols *module, uint64_t return_offset);

/* The largest size up to `most` that the function at `offset` gives to operator delete. 0 if there
 * is none, or if it has a symbol and is no deleting destructor. */
uint32_t module_symbols_deleted_bytes(ModuleSymbols *module, uint64_t offset, uint64_t most);

/* The function that covers an address less the load bias, by the files alone. Or NULL. */
const char *module_symbols_symbol_at(ModuleSymbols *module, uint64_t offset);

/* Whether any function in the files' symbol tables matches. See base/pattern.h. */
bool module_symbols_has_function(ModuleSymbols *module, const char *pattern);

/* For symbols/debug_info.h. NULL if the files have none. The second is cheaper. */
DebugInfo *module_symbols_debug_info(ModuleSymbols *module);
bool module_symbols_has_debug_info(ModuleSymbols *module);
bool module_symbols_debug_info_failed(const ModuleSymbols *module); /* It was unreadable. */
bool module_symbols_reads(const ModuleSymbols *module, const DebugInfo *info); /* Reads nothing. */

/* How many global variables are known of it. */
size_t module_symbols_variable_count(ModuleSymbols *module);

/* The global variable that covers `offset` (an address less the load bias), or NULL. Sets
 * `*offset_within` to the distance from the variable's start. */
const char *module_symbols_variable(ModuleSymbols *module, uint64_t offset,
                                    uint64_t *offset_within);

#endif
