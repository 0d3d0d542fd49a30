/* The file that `heapledger pack` adds to a recording. See docs/symbols.md.
 *
 * It is a PackHeader, then the arrays that it counts, in its order. A text is an offset into the
 * last array, where it ends with NUL. Text 0 is empty, and means unknown. */
#ifndef HEAPLEDGER_FORMAT_PACK_H
#define HEAPLEDGER_FORMAT_PACK_H

#include <stdint.h>

#define PACK_FILE_NAME "symbols.pack"
#define PACK_MAGIC "hlpsym01"

/* It lies beside that, and has a format of its own. */
#define TYPE_PACK_FILE_NAME "types.pack"
#define TYPE_PACK_MAGIC "hlptyp01"

/* Beside a trace: whole copies of modules, each named by its build id, or else as its file was. */
#define MODULES_FOLDER "modules"

/* Reports write this one, in the same format. There, a frame with no file has no function either,
 * its symbol is still mangled, and its line says whether the module had more to tell. */
#define KEPT_FILE_NAME "symbols.kept"
enum { KEPT_LINES_UNREAD = 1 };

typedef struct {
  char magic[8];
  uint32_t checksum; /* CRC-32, as in gzip, of all that follows the header. */
  uint32_t modules;
  uint32_t frames;
  uint32_t variables;
  uint64_t text_bytes;
} PackHeader;

/* A module's rows follow those of the module before it. */
typedef struct {
  uint64_t file_size;
  uint64_t mtime_ns;
  uint32_t path;     /* text */
  uint32_t build_id; /* text, in lower-case hexadecimal */
  uint32_t frames;
  uint32_t variables;
} PackModule;

enum { PACK_LINE_BITS = 28 };

/* Sorted by offset. The rows of one offset are its inlined calls, innermost first. */
typedef struct {
  uint64_t return_offset;
  uint32_t symbol;   /* text: the function according to the symbol table alone */
  uint32_t function; /* text */
  uint32_t file;     /* text */
  uint32_t line : PACK_LINE_BITS;
  uint32_t signature : 32 - PACK_LINE_BITS; /* The high bits. 0 is unknown. */
} PackFrame;

typedef struct {
  uint64_t offset;
  uint64_t bytes;
  uint32_t name; /* text, as in the symbol table: still mangled */
  uint32_t reserved;
} PackVariable;

_Static_assert(sizeof(PackHeader) == 32 && sizeof(PackModule) == 32, "fixed by the format");
_Static_assert(sizeof(PackFrame) == 24 && sizeof(PackVariable) == 24, "fixed by the format");

#endif
