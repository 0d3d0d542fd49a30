#include "stack/perf_map.h"

#include "common/os/clock.h"
#include "common/os/proc.h"
#include "state/helper.h"
#include "state/memory.h"
#include "state/sandbox.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 256 << 10 };

static char *buffer;

typedef struct {
  char text[sizeof "/tmp/perf-2147483647.map"];
} Path;

static Path path_of(const PerfMap *map) {
  Path path;
  Text text = TEXT_IN(path.text);
  text_add(&text, "/tmp/perf-");
  text_add_number(&text, (uint64_t)map->pid, 10);
  text_add(&text, ".map");
  return path;
}

static bool look_at(const PerfMap *map, struct stat *file) {
  return sys(newfstatat, AT_FDCWD, path_of(map).text, file, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Anyone can write in /tmp, and can link another's file there. */
static bool is_ours(const struct stat *file) {
  return S_ISREG(file->st_mode) && file->st_nlink == 1 &&
         (file->st_uid == getauxval(AT_EUID) ||
          (!sandbox_forbids_helpers() && file->st_uid == sys(geteuid)));
}

typedef struct {
  const PerfMap *map;
  char *into;
  uint64_t offset, capacity;
  long bytes;
  uint64_t hole_end; /* If what was read ends in a hole. */
} Reading;

static void read_here(void *context) {
  Reading *reading = context;
  int fd = sys_open(AT_FDCWD, path_of(reading->map).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (fd < 0) return;
  struct stat file = {0};
  if (sys(newfstatat, fd, "", &file, AT_EMPTY_PATH) == 0 && is_ours(&file) &&
      file.st_ino == reading->map->inode)
    reading->bytes = sys(pread64, fd, reading->into, reading->capacity, reading->offset);
  if (reading->bytes == PIECE_BYTES && !reading->into[PIECE_BYTES - 1]) {
    long data = sys(lseek, fd, reading->offset + PIECE_BYTES, SEEK_DATA);
    reading->hole_end = data == -ENXIO ? (uint64_t)file.st_size : data > 0 ? (uint64_t)data : 0;
  }
  sys(close, fd);
}

static uint64_t tail_bytes(const PerfMap *map) {
  return map->offset < sizeof map->tail ? map->offset : sizeof map->tail;
}

static void advance(PerfMap *map, const char *from, const char *to) {
  map->offset += (uint64_t)(to - from);
  memcpy(map->tail, to - tail_bytes(map), tail_bytes(map));
}

static void note_state(PerfMap *map, const struct stat *file) {
  map->inode = file->st_ino;
  map->bytes = (uint64_t)file->st_size;
  map->modified_ns = timespec_ns(file->st_mtim);
}

/* In ns since 1970, or UINT64_MAX. It is a little early, since the times of files lag. */
static uint64_t process_start_time(void) {
  enum { FIELD_START = 22, STATUS_BYTES = 1024, MOST_LAG_NS = 20 * NS_PER_MS };
  char status[STATUS_BYTES];
  int fd = proc_open("/proc/self/", "stat");
  sys_read_text(fd, status, sizeof status);
  sys(close, fd);
  const char *name_end = strrchr(status, ')');
  if (!name_end) return UINT64_MAX;
  uint64_t since_boot = stat_field(name_end, FIELD_START) * (NS_PER_SECOND / getauxval(AT_CLKTCK));
  return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + since_boot - MOST_LAG_NS;
}

/* The program may append to a stale file, so its end is where reading starts. */
PerfMap perf_map_start(int pid, bool already_running) {
  PerfMap map = {.pid = pid};
  struct stat file = {0};
  if (!look_at(&map, &file) || !is_ours(&file) ||
      (already_running && timespec_ns(file.st_mtim) >= process_start_time()))
    return map;
  note_state(&map, &file);
  map.offset = map.bytes;
  read_here(&(Reading){&map, map.tail, map.offset - tail_bytes(&map), tail_bytes(&map), 0, 0});
  return map;
}

static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

static void visit_line(const char *line, char *end, PerfMapVisit *visit, void *context) {
  while (end > line && is_blank(end[-1])) end--;
  char replaced = *end;
  *end = '\0';
  Span code = {.start = parse_number(&line, 16)};
  if (is_blank(*line)) code.bytes = parse_number(&line, 16);
  bool is_whole = code.bytes && code.start + code.bytes > code.start && is_blank(*line);
  while (is_blank(*line)) line++;
  if (is_whole) visit(context, code, line);
  *end = replaced;
}

/* Returns the start of the line that is not whole yet. */
static char *visit_lines(PerfMap *map, char *line, char *end, PerfMapVisit *visit, void *context) {
  for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
    if (!map->in_long_line) visit_line(line, stop, visit, context);
    map->in_long_line = false;
  }
  return line;
}

static void rewind_map(PerfMap *map) { map->offset = map->in_long_line = 0; }

/* A map that was emptied from outside, while its writer kept its place, begins with one. */
static void skip_hole(PerfMap *map, uint64_t end) {
  if (!map->in_long_line || end < map->offset + sizeof map->tail) return;
  map->offset = end;
  memset(map->tail, 0, sizeof map->tail);
}

/* Returns whether there may be more. */
static bool read_piece(PerfMap *map, PerfMapVisit *visit, void *context) {
  uint64_t tail = tail_bytes(map);
  Reading reading = {map, buffer, map->offset - tail, PIECE_BYTES, -1, 0};
  /* A descriptor must not appear under another thread's feet. */
  if (sandbox_forbids_helpers() || !helper_run(read_here, &reading)) read_here(&reading);
  if (reading.bytes < 0) return false;
  if ((uint64_t)reading.bytes < tail || memcmp(buffer, map->tail, tail) != 0) {
    rewind_map(map);
    return true;
  }
  bool full = reading.bytes == PIECE_BYTES;
  char *rest = visit_lines(map, buffer + tail, buffer + reading.bytes, visit, context);
  if (full && rest == buffer + tail) {
    map->in_long_line = true;
    rest = buffer + PIECE_BYTES;
  }
  advance(map, buffer + tail, rest);
  skip_hole(map, reading.hole_end);
  return full && map->offset < map->bytes;
}

void perf_map_read(PerfMap *map, PerfMapVisit *visit, void *context) {
  struct stat file = {0};
  if (!look_at(map, &file)) return;
  bool same_file = file.st_ino == map->inode;
  bool same_size = (uint64_t)file.st_size == map->bytes;
  if (same_file && same_size && timespec_ns(file.st_mtim) == map->modified_ns) return;
  if (!is_ours(&file) || !(buffer = buffer ?: memory_take(PIECE_BYTES))) return;
  if (!same_file) rewind_map(map);
  note_state(map, &file);
  while (read_piece(map, visit, context)) continue;
}

void perf_map_after_fork(void) { buffer = NULL; }
