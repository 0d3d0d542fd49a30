#include "common/pause/landmarks.h"

#include "common/os/range.h"
#include "common/os/sys.h"
#include "common/pause/threads.h"
#include "errand_cpu.h"

#include <string.h>

/* In the order of the search. The loader is small, and most of it is resident already. None of
 * them is ever unloaded. */
enum { IN_LOADER, IN_VDSO, IN_LIBC, IN_PROGRAM, PLACES };

static int place_of(const char *path) {
  if (*path == '[') return IN_VDSO;
  const char *name = path_base(path);
  if (after_prefix(name, "ld-")) return IN_LOADER;
  return path_is_glibc(path) || after_prefix(name, "libc.so") /* musl's */ ? IN_LIBC : IN_PROGRAM;
}

static void list_code(Pause *pause, const Thread *thread, AddressRange code[PLACES]) {
  Lines lines;
  if (thread_open_file(&lines, pause, thread, "maps")) return;
  for (const char *line; (line = lines_next(&lines));) {
    AddressRange range = {.start = parse_number(&line, 16)};
    line++;
    range.end = parse_number(&line, 16);
    const char *path =
        after_prefix(line, " r-xp") ? strchr(line, '/') ?: strstr(line, "[vdso]") : NULL;
    if (path && !code[place_of(path)].end) code[place_of(path)] = range;
    if (code[IN_LOADER].end && code[IN_VDSO].end && code[IN_LIBC].end) break;
  }
  lines_close(&lines);
}

static void seek(uint64_t *found, const char *code, size_t code_bytes, const char *piece,
                 AddressRange read) {
  const char *match = *found ? NULL : memmem(piece, read.end - read.start, code, code_bytes);
  if (match) *found = read.start + (uint64_t)(match - piece);
}

static bool are_found(const Landmarks *marks) { return marks->system_call && marks->sigreturn; }

static void search(Pause *pause, int memory, AddressRange code) {
  enum { STEP_BYTES = sizeof pause->text - sizeof CODE_OF_SIGRETURN }; /* So pieces overlap. */
  Landmarks *marks = &pause->landmarks;
  char *piece = pause->text;
  for (uint64_t at = code.start; at < code.end && !are_found(marks); at += STEP_BYTES) {
    uint64_t wanted = code.end - at < sizeof pause->text ? code.end - at : sizeof pause->text;
    long got = sys(pread64, memory, piece, wanted, at);
    if (got <= 0) return;
    AddressRange read = {at, at + (uint64_t)got};
    seek(&marks->system_call, CODE_OF_SYSTEM_CALL, sizeof CODE_OF_SYSTEM_CALL - 1, piece, read);
    seek(&marks->sigreturn, CODE_OF_SIGRETURN, sizeof CODE_OF_SIGRETURN - 1, piece, read);
  }
}

bool landmarks_find(Pause *pause, const Thread *thread) {
  Landmarks *marks = &pause->landmarks;
  if (marks->sought) return are_found(marks);
  AddressRange code[PLACES] = {0};
  list_code(pause, thread, code);
  *marks =
      (Landmarks){.sought = true, .libc_start = code[IN_LIBC].start, .libc_end = code[IN_LIBC].end};
  char directory[PROC_PATH_BYTES];
  task_directory(pause, thread->tid, directory);
  int memory = proc_open(directory, "mem");
  for (int place = 0; place < PLACES; place++) search(pause, memory, code[place]);
  sys(close, memory);
  return are_found(marks);
}

bool landmarks_is_in_libc(Pause *pause, const Thread *thread, uint64_t address) {
  landmarks_find(pause, thread);
  return pause->landmarks.libc_start <= address && address < pause->landmarks.libc_end;
}
