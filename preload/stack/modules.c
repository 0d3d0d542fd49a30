#include "stack/modules.h"

#include "common/os/clock.h"
#include "common/os/elf_notes.h"
#include "common/os/sys.h"
#include "stack/runtimes.h"
#include "state/memory.h"
#include "stream/put.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum { MAX_MODULES = 16384 };

static Module *modules;
static size_t count;
static uint32_t last_number;
static void (*on_definition)(const Module *module);

void modules_watch(void (*watcher)(const Module *module)) { on_definition = watcher; }

void modules_start(void) {
  modules = NULL;
  count = last_number = 0;
}

static Segments program_segments(void) {
  const ElfW(Phdr) *first = (const void *)getauxval(AT_PHDR);
  return (Segments){first, first + getauxval(AT_PHNUM), _r_debug.r_map->l_addr};
}

Segments module_segments(const LoadedModule *loaded) {
  if (loaded->handle == _r_debug.r_map) return program_segments();
  const ElfW(Ehdr) *header = (const void *)loaded->span.start;
  Segments segments = {.bias = loaded->handle->l_addr};
  if (!sys_is_readable((uintptr_t)header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > page_bytes())
    return segments;
  segments.first = (const void *)((const char *)header + header->e_phoff);
  segments.end = segments.first + header->e_phnum;
  return segments;
}

static Field find_build_id(Segments segments) {
  Field id = NUMBER(0);
  for (const ElfW(Phdr) *segment = segments.first; segment < segments.end && !id.bytes; segment++) {
    uintptr_t start = segments.bias + segment->p_vaddr;
    if (segment->p_type != PT_NOTE || !sys_is_readable(start)) continue;
    GnuNote note = gnu_note(segment, (const uint8_t *)start, segment->p_filesz, NT_GNU_BUILD_ID);
    if (note.value && note.bytes <= MAX_TEXT_BYTES) id = BYTES(note.value, note.bytes);
  }
  return id;
}

static Span loaded_span(Segments segments, Span otherwise) {
  uintptr_t start = UINTPTR_MAX;
  uintptr_t end = 0;
  for (const ElfW(Phdr) *segment = segments.first; segment < segments.end; segment++) {
    if (segment->p_type != PT_LOAD) continue;
    if (start == UINTPTR_MAX) start = page_down(segment->p_vaddr);
    end = segment->p_vaddr + segment->p_memsz;
  }
  return end ? (Span){segments.bias + start, end - start} : otherwise;
}

static bool add_link_target(Text *path, const char *link) {
  long length = sys(readlinkat, AT_FDCWD, link, path->start, path->capacity - 1);
  if (length <= 0) return false;
  path->length = (size_t)length;
  path->start[length] = '\0';
  return true;
}

/* The kernel knows the file behind a mapping, wherever the program has moved to since. */
static bool add_mapped_path(Text *path, Segments segments) {
  const ElfW(Phdr) *segment = segments.first;
  while (segment < segments.end && segment->p_type != PT_LOAD) segment++;
  if (segment == segments.end) return false;
  uintptr_t start = segments.bias + segment->p_vaddr;
  char link[80];
  Text text = TEXT_IN(link);
  text_add(&text, "/proc/self/map_files/");
  text_add_number(&text, page_down(start), 16);
  text_add(&text, "-");
  text_add_number(&text, page_up(start + segment->p_filesz), 16);
  return add_link_target(path, link);
}

void modules_add_program_path(Text *path) {
  bool run_by_loader = getauxval(AT_BASE) == 0; /* As in `ld.so PROGRAM`. */
  if (run_by_loader ? add_mapped_path(path, program_segments())
                    : add_link_target(path, "/proc/thread-self/exe"))
    return;
  text_add_absolute(path, (const char *)getauxval(AT_EXECFN) ?: "");
}

static void add_path(Text *path, const LoadedModule *loaded, Segments segments) {
  const char *name = loaded->handle->l_name;
  if (loaded->handle == _r_debug.r_map)
    modules_add_program_path(path);
  else if (name[0] == '/' || loaded->span.start == getauxval(AT_SYSINFO_EHDR))
    text_add(path, name);
  else if (!add_mapped_path(path, segments))
    text_add_absolute(path, name);
}

static bool define(Module *module, const LoadedModule *loaded) {
  static char path[PATH_MAX];
  Segments segments = module_segments(loaded);
  Text text = TEXT_IN(path);
  add_path(&text, loaded, segments);
  struct stat file = {0};
  sys(newfstatat, AT_FDCWD, path, &file, 0);

  runtimes_note(loaded, segments);
  Span span = loaded_span(segments, loaded->span);
  *module = (Module){loaded->handle, span, segments.bias, ++last_number};
  return definitions_put(RECORD_MODULE, FIELDS(NUMBER(module->bias), NUMBER(span.start),
                                               NUMBER(span.start + span.bytes), text_field(path),
                                               find_build_id(segments), NUMBER(file.st_size),
                                               NUMBER(timespec_ns(file.st_mtim))));
}

static Module *find(const void *handle) {
  for (size_t i = 0; i < count; i++)
    if (modules[i].handle == handle) return &modules[i];
  return NULL;
}

const Module *modules_get(const LoadedModule *loaded) {
  const Module *known = find(loaded->handle);
  if (known) return known;
  if (!modules) modules = memory_take(MAX_MODULES * sizeof *modules);
  if (!modules || count == MAX_MODULES || !define(&modules[count], loaded)) return NULL;
  if (on_definition) on_definition(&modules[count]);
  return &modules[count++];
}

Span modules_remove(const void *block) {
  Module *module = find(block);
  if (!module) return (Span){0};
  runtimes_forget(block);
  Span span = module->span;
  *module = modules[--count];
  return span;
}
