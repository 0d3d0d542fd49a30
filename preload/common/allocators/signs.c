#include "common/allocators/signs.h"

#include "common/os/compiler.h"
#include "common/os/elf_sections.h"
#include "common/os/sys.h"
#include "common/os/text.h"

#include <string.h>

/* Wherever a file's constants have `mark`, `judge` says what its context is a sign of. */
typedef struct {
  const char *mark;
  Families (*judge)(const char *mark);
} Sign;

#define MARK "malloc"
enum { MARK_BYTES = sizeof MARK - 1, CONTEXT_BYTES = 16, PIECE_BYTES = 16384 };

/* In two parts, so that the recorder does not have the messages itself. */
static Families family_around(const char *mark) {
  static const struct {
    char before[4], after[CONTEXT_BYTES - MARK_BYTES];
    Families family;
  } messages[] = {{"<je", ">: ", FAMILY_JEMALLOC},
                  {"mi", ": warning", FAMILY_MIMALLOC},
                  {"mi", ": error", FAMILY_MIMALLOC},
                  {"tc", ".cc", FAMILY_TCMALLOC}};
  for (size_t i = 0; i < COUNT_OF(messages); i++)
    if (after_prefix(mark - strlen(messages[i].before), messages[i].before) &&
        after_prefix(mark + MARK_BYTES, messages[i].after))
      return messages[i].family;
  return 0;
}

static Families rust_around(const char *mark) { return mark[-1] == '/' ? FAMILY_RUST : 0; }

/* It is read and not mapped, so that the program's peak of resident memory stays its own. */
static Families search_section(int fd, const Elf64_Shdr *section, Sign sign) {
  static char piece[CONTEXT_BYTES + PIECE_BYTES + 2 * CONTEXT_BYTES];
  Families found = 0;
  for (uint64_t done = 0; done < section->sh_size; done += PIECE_BYTES) {
    long bytes = sys(pread64, fd, piece, sizeof piece, section->sh_offset + done - CONTEXT_BYTES);
    const char *end = piece + bytes - CONTEXT_BYTES;
    if (bytes < 2 * CONTEXT_BYTES) break;
    for (const char *mark = piece + CONTEXT_BYTES;
         (mark = memmem(mark, (size_t)(end - mark), sign.mark, strlen(sign.mark))); mark++)
      found |= sign.judge(mark);
  }
  return found;
}

static Families search_file(const char *path, Sign sign) {
  int fd = sys_open(AT_FDCWD, path, O_RDONLY);
  if (fd < 0) return 0;
  Elf64_Shdr constants = {0};
  Families found =
      elf_read_section(fd, ".rodata", &constants) ? search_section(fd, &constants, sign) : 0;
  sys(close, fd);
  return found;
}

Families file_families(const char *path) { return search_file(path, (Sign){MARK, family_around}); }

/* The messages of its panics name the sources of the standard library. */
bool file_is_rust(const char *path) {
  return search_file(path, (Sign){"std/src/", rust_around}) != 0;
}

/* Any global allocator over another has to ask for an alignment, unless the compiler has seen that
 * none is large. The default one asks for zeroed blocks too. */
bool import_may_serve_rust(const char *name) {
  EntryPoint entry;
  return entry_point_named(name, FAMILY_LIBC | FAMILIES_KNOWN, &entry) &&
         (entry.alignment || entry.jemalloc_flags || entry.count);
}

void add_left_alone(Text *text, Families families, const char *path) {
  text_add(text, family_name(families));
  text_add(text, " in ");
  text_add(text, path_base(path));
  text_add(text, " was left alone, because ");
}
