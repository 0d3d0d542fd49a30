#include "common/scan/mappings.h"

#include "common/scan/output.h"

#include <string.h>

typedef enum {
  FIGURE_RESIDENT,
  FIGURE_ANONYMOUS,
  FIGURE_SHARED_DIRTY,
  FIGURE_SWAPPED,
  FIGURE_HUGE,
  FIGURE_LAZILY_FREED,
  FIGURE_PRIVATE_HUGETLB,
  FIGURE_SHARED_HUGETLB,
  FIGURE_PROTECTION_KEY,
  FIGURE_COUNT,
} Figure;

static const char *const figure_labels[FIGURE_COUNT] = {
    "Rss:",      "Anonymous:",       "Shared_Dirty:",   "Swap:",         "AnonHugePages:",
    "LazyFree:", "Private_Hugetlb:", "Shared_Hugetlb:", "ProtectionKey:"};

enum { FIGURE_UNIT = 1024 };

/* One mapping's lines of smaps. Its name is in the scan. */
typedef struct {
  uint64_t start, end, file_offset;
  uint32_t flags;
  bool mergeable;
  ForkEffect fork;
  uint64_t figures[FIGURE_COUNT];
} Entry;

static uint32_t parse_permissions(const char *letters) {
  return (letters[0] == 'r' ? MAPPING_READABLE : 0) | (letters[1] == 'w' ? MAPPING_WRITABLE : 0) |
         (letters[2] == 'x' ? MAPPING_EXECUTABLE : 0) | (letters[3] == 's' ? MAPPING_SHARED : 0);
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE NAME */
static void parse_heading(const char *line, Entry *entry, char *name) {
  *entry = (Entry){.start = parse_number(&line, 16)};
  line++;
  entry->end = parse_number(&line, 16);
  entry->flags = parse_permissions(++line);
  line = strchrnul(line, ' ');
  entry->file_offset = parse_number(&line, 16);
  line = strchrnul(line + 1, ' ');
  if (parse_number(&line, 10) != 0) entry->flags |= MAPPING_FILE;
  stpcpy(name, line + strspn(line, " "));
}

static ForkEffect parse_fork_effect(const char *vm_flags, const Entry *entry) {
  if (strstr(vm_flags, " um") || strstr(vm_flags, " uw") || strstr(vm_flags, " ui"))
    return FORK_DISTURBS;
  if (strstr(vm_flags, " dc")) return FORK_OMITS;
  if (strstr(vm_flags, " ht") && !(entry->flags & MAPPING_SHARED)) return FORK_DISTURBS;
  return strstr(vm_flags, " wf") ? FORK_OMITS : FORK_KEEPS;
}

static void parse_detail(const char *line, Entry *entry) {
  if (*line == 'V' && after_prefix(line, "VmFlags:")) {
    if (strstr(line, " io") || strstr(line, " pf")) entry->flags |= MAPPING_DEVICE;
    if (strstr(line, " mt")) entry->flags |= MAPPING_KEYED;
    entry->mergeable = strstr(line, " mg") != NULL;
    entry->fork = parse_fork_effect(line, entry);
  }
  for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
    if (*line != *figure_labels[figure]) continue;
    const char *value = after_prefix(line, figure_labels[figure]);
    if (value) entry->figures[figure] = parse_number(&value, 10) * FIGURE_UNIT;
  }
}

static bool is_buffers_file(const Entry *entry, const char *name) {
  const char *suffix = strrchr(name, '.');
  return (entry->flags & MAPPING_SHARED) && suffix && after_prefix(suffix, BUFFERS_SUFFIX);
}

static bool could_hold_blocks(const Scanner *scan, const Entry *entry, const char *name) {
  if (entry->flags & (MAPPING_BUFFERS | MAPPING_DEVICE)) return false;
  if (entry->flags & MAPPING_SHARED) return entry->flags & MAPPING_WRITABLE;
  /* An allocator that is built in may carve up an array. */
  if (entry->flags & MAPPING_FILE && entry->flags & MAPPING_WRITABLE &&
      scan->request->head->process_flags & PROCESS_TWO_ALLOCATORS)
    return true;
  if (entry->flags & MAPPING_FILE) return entry->figures[FIGURE_PRIVATE_HUGETLB] != 0;
  return !after_prefix(name, "[stack") && !after_prefix(name, "[v");
}

static void add_target(Scanner *scan, const Entry *entry) {
  if (scan->target_count && scan->targets[scan->target_count - 1].end == entry->start)
    scan->targets[scan->target_count - 1].end = entry->end;
  else
    scan->targets[scan->target_count++] = (AddressRange){entry->start, entry->end};
}

static bool is_libc(const Scanner *scan, const Entry *entry) {
  const GlibcPlace *glibc = &scan->request->glibc;
  if (glibc->is_static) return address_in((AddressRange){glibc->start, glibc->end}, entry->start);
  return path_is_glibc(scan->mapping_name);
}

static bool is_io_ring(const char *name) {
  return after_prefix(name, "/[aio]") || after_prefix(name, "anon_inode:[io_uring]");
}

static void keep(Scanner *scan, const Entry *entry) {
  const uint64_t *figures = entry->figures;
  uint64_t hugetlb = figures[FIGURE_PRIVATE_HUGETLB] + figures[FIGURE_SHARED_HUGETLB];
  bool shared_data = (entry->flags & MAPPING_SHARED) && (entry->flags & MAPPING_WRITABLE);
  scan->mappings[scan->mapping_count++] = (Mapping){
      .start = entry->start,
      .end = entry->end,
      .occupied = figures[FIGURE_RESIDENT] + figures[FIGURE_SWAPPED] + hugetlb,
      .shared_bytes = figures[FIGURE_SHARED_DIRTY],
      .flags = entry->flags,
      .mergeable = entry->mergeable,
      .fork = is_io_ring(scan->mapping_name) ? FORK_RACES_READS : entry->fork,
      .written = shared_data || figures[FIGURE_ANONYMOUS] || figures[FIGURE_SWAPPED] || hugetlb,
      .swapped = figures[FIGURE_SWAPPED] != 0,
      .huge = figures[FIGURE_HUGE] != 0,
      .is_libc_data = entry->flags & MAPPING_WRITABLE && is_libc(scan, entry),
      .is_break = after_prefix(scan->mapping_name, "[heap]") != NULL,
  };
  if (entry->flags & MAPPING_TARGET) add_target(scan, entry);
}

static void finish(Scanner *scan, Entry *entry) {
  const char *name = scan->mapping_name;
  const uint64_t *figures = entry->figures;
  /* smaps can repeat a range that a running thread changes. */
  if (scan->mapping_count)
    entry->start = larger(entry->start, scan->mappings[scan->mapping_count - 1].end);
  if (entry->start >= entry->end) return;
  if (scan->mapping_count == MAX_MAPPINGS) {
    scan->doubts |= DOUBT_OVERFLOW;
    return;
  }

  if (figures[FIGURE_PROTECTION_KEY]) entry->flags |= MAPPING_KEYED;
  if (is_buffers_file(entry, name)) entry->flags |= MAPPING_BUFFERS;
  if (could_hold_blocks(scan, entry, name)) entry->flags |= MAPPING_TARGET;
  keep(scan, entry);
  scan_emit(scan, SCAN_RECORD_MAPPING,
            FIELDS(NUMBER(entry->start), NUMBER(entry->end - entry->start), NUMBER(entry->flags),
                   NUMBER(entry->file_offset), NUMBER(figures[FIGURE_RESIDENT]),
                   NUMBER(figures[FIGURE_ANONYMOUS]), NUMBER(figures[FIGURE_SWAPPED]),
                   NUMBER(figures[FIGURE_HUGE]), NUMBER(figures[FIGURE_LAZILY_FREED]),
                   BYTES(name, strlen(name))));
}

/* Parts the targets at their widest gap, which usually lies between the heap and the mapped area.
 */
static void choose_lanes(Scanner *scan) {
  const AddressRange *targets = scan->targets;
  uint32_t last = scan->target_count - 1;
  uint64_t widest = 0;
  scan->lanes[0] = scan->lanes[1] = targets[0];
  for (uint32_t i = 0; i < last; i++) {
    if (targets[i + 1].start - targets[i].end <= widest) continue;
    widest = targets[i + 1].start - targets[i].end;
    scan->lanes[0] = (AddressRange){targets[0].start, targets[i].end};
    scan->lanes[1] = (AddressRange){targets[i + 1].start, targets[last].end};
  }
}

static bool is_heading(const char *line) { return *line < 'A' || *line > 'Z'; }

void mappings_read(Scanner *scan, Lines *smaps) {
  Entry entry = {0};
  for (const char *line; (line = lines_next(smaps));) {
    if (is_heading(line)) {
      finish(scan, &entry);
      parse_heading(line, &entry, scan->mapping_name);
    } else {
      parse_detail(line, &entry);
    }
  }
  finish(scan, &entry);
  if (scan->target_count) choose_lanes(scan);
}
