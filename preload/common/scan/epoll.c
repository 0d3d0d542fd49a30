#include "common/scan/epoll.h"

#include "common/pause/threads.h"
#include "common/scan/output.h"
#include "common/scan/pointers.h"

#include <string.h>

#define EPOLL_LINK "anon_inode:[eventpoll]"
#define DATA_LABEL "data:"

typedef void WordsUser(Scanner *scan, uint64_t *words, size_t count);

static void emit_words(Scanner *scan, uint64_t *words, size_t count) {
  size_t bytes = pointers_keep(scan, words, count) * sizeof(uint64_t);
  if (bytes) scan_emit(scan, SCAN_RECORD_EPOLL, FIELDS(BYTES(words, bytes)));
}

static void keep_words(Scanner *scan, uint64_t *words, size_t count) {
  stash_add(&scan->twin.epoll_words, words, count * sizeof *words);
}

/* Each member has a line `tfd: FD events: MASK data: WORD ...`. */
static void read_set(Scanner *scan, const char *directory, const char *fd, WordsUser *use) {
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
    use(scan, scan->page_entries, count);
    count = 0;
  }
  lines_close(&lines);
  use(scan, scan->page_entries, count);
}

static void read_sets(Scanner *scan, WordsUser *use) {
  char directory[PROC_PATH_BYTES];
  task_directory(&scan->pause, scan->living_tid, directory);
  Listing fds;
  if (listing_open(&fds, (char *)scan->piece, directory, "fd")) return;
  for (const char *fd; (fd = listing_next(&fds));) {
    char link[sizeof EPOLL_LINK] = "";
    sys(readlinkat, fds.fd, fd, link, sizeof link - 1);
    if (strcmp(link, EPOLL_LINK) == 0) read_set(scan, directory, fd, use);
  }
  listing_close(&fds);
}

bool epoll_sets_keep(Scanner *scan) {
  read_sets(scan, keep_words);
  return !scan->twin.epoll_words.failed;
}

void epoll_sets_emit(Scanner *scan) {
  if (!scan->twin.is_read) {
    read_sets(scan, emit_words);
    return;
  }
  const Stash *kept = &scan->twin.epoll_words;
  size_t count = kept->bytes / sizeof(uint64_t);
  for (size_t done = 0; done < count; done += PAGE_BATCH)
    emit_words(scan, (uint64_t *)kept->start + done, smaller(count - done, PAGE_BATCH));
}
