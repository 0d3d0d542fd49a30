/* Its seccomp filter kills for a call that finishing a transfer needs, and a thread is in one. */
#include "pauses.h"
#include "seccomp_filter.h"

static char message[MiB];
static int ends[2];

static void *send_message(void *unused) {
  REQUIRE(write(ends[1], message, sizeof message) == sizeof message);
  return unused;
}

int main(int argc, char **argv) {
  REQUIRE(punish_call(SYS_getsockopt));
  make_sockets(ends, SOCK_STREAM);
  pthread_t sender = start(send_message, NULL);
  await_sleepers();
  be_paused(argc, argv);
  static char received[MiB];
  REQUIRE(recv(ends[0], received, sizeof received, MSG_WAITALL) == sizeof received);
  return pthread_join(sender, NULL);
}
