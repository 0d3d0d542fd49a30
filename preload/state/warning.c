#include "state/warning.h"

#include "common/os/sys.h"
#include "common/os/text.h"
#include "state/lock.h"
#include "state/old_glibc.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct stat original;
static atomic_flag warned = ATOMIC_FLAG_INIT;

void warning_note_stderr(void) { sys(fstat, STDERR_FILENO, &original); }

static bool stderr_is_original(void) {
  struct stat now = {0};
  return sys(fstat, STDERR_FILENO, &now) == 0 && now.st_dev == original.st_dev &&
         now.st_ino == original.st_ino;
}

static void discard_pending(int signal_number) {
  uint64_t set = UINT64_C(1) << (signal_number - 1);
  sys(rt_sigtimedwait, &set, NULL, &(struct timespec){0}, sizeof set);
}

void warning_explain(Text *text, const char *why, int error) {
  text_add(text, why);
  if (!error) return;
  text_add(text, " (");
  const char *description = describe_error(error);
  text_add(text, description ?: "errno ");
  if (!description) text_add_number(text, (uint64_t)error, 10);
  text_add(text, ")");
}

void warn_once(const char *what, const char *why, int error) {
  if (atomic_flag_test_and_set(&warned) || !stderr_is_original()) return;
  static char line[512];
  Text text = TEXT_IN(line);
  text_add(&text, "heapledger: ");
  text_add(&text, what);
  text_add(&text, ": ");
  warning_explain(&text, why, error);
  text_add(&text, "\n");

  shield_begin();
  long result = sys_write_all(STDERR_FILENO, line, text.length);
  if (result == -EPIPE) discard_pending(SIGPIPE);
  if (result == -EFBIG) discard_pending(SIGXFSZ);
  shield_end();
}
