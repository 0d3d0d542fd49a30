#include "common/scan/epoll.h"

#include "common/pause/threads.h"
#include "common/scan/output.h"
#include "common/scan/pointers.h"

#include <string.h>

#define EPOLL_LINK "anon_inode:[eventpoll]"
#define DATA_LABEL "data:"

static void emit_words(Scanner *scan, size_t count) {
  size_t bytes = pointers_keep(scan, scan->page_entries, count) * sizeof(uint64_t);
  if (bytes) scan_emit(scan, SCAN_RECORD_EPOLL, FIELDS(BYTES(scan->page_entries, bytes)));
}

/* Each member has a line `tfd: FD events: MASK data: WORD ...`. */
static void emit_set(Scanner *scan, const char *directory, const char *fd) {
  char name[PROC_PATH_BYTES];
  Text text = TEXT_IN(name);
  text_add(&text, "fdinfo/");
  text_add(&text, fd);
  Lines lines;
  if (lines_open(&lines, scan->text, directory, name)) return;
  size_t count = 0;
  for (const char *line; (line = lines_next(&lines));) {
    const char *data = strstr(line, DATA_LABEL);
    if (!data) continue;
    data += strlen(DATA_LABEL);
    scan->page_entries[count++] = parse_number(&data, 16);
    if (count < PAGE_BATCH) continue;
    emit_words(scan, count);
    count = 0;
  }
  lines_close(&lines);
  emit_words(scan, count);
}

void epoll_sets_emit(Scanner *scan, int tid) {
  char directory[PROC_PATH_BYTES];
  task_directory(&scan->pause, tid, directory);
  Listing fds;
  if (listing_open(&fds, (char *)scan->piece, directory, "fd")) return;
  for (const char *fd; (fd = listing_next(&fds));) {
    char link[sizeof EPOLL_LINK] = "";
    sys(readlinkat, fds.fd, fd, link, sizeof link - 1);
    if (strcmp(link, EPOLL_LINK) == 0) emit_set(scan, directory, fd);
  }
  listing_close(&fds);
}
