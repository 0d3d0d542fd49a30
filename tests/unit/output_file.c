#include "base/output_file.h"
#include "harness/harness.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static OutputFile *start_replacing(void) {
  OutputFile *output = output_file_open("out", NULL);
  fputs("later", output->file);
  fflush(output->file);
  return output;
}

Test(output_file, appears_only_when_committed_and_stays_private) {
  write_file("out", "earlier");
  chmod("out", S_IRUSR | S_IWUSR);
  g_autoptr(OutputFile) output = start_replacing();
  cr_assert_str_eq(read_file("out", NULL), "earlier");
  cr_assert(output_file_commit(output, NULL));
  cr_assert_str_eq(read_file("out", NULL), "later");
  struct stat status;
  cr_assert(stat("out", &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0);
}

Test(output_file, an_interrupt_leaves_nothing_behind) {
  write_file("out", "earlier");
  pid_t child = fork();
  if (child == 0) {
    signal(SIGINT, SIG_DFL);
    start_replacing();
    _exit(raise(SIGINT));
  }
  int status = 0;
  cr_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
  cr_assert_str_eq(read_file("out", NULL), "earlier");
  cr_assert_eq(count_files(".heapledger-*"), 0);
}
