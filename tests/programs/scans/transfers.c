/* Threads make, over and over, each kind of call that a stop cuts short, against peers that move
 * the data in pieces. No signal is handled, so each call must move all its bytes, once and in
 * order.
 */
#include "pauses.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <termios.h>

enum { BYTES = 512 * KiB, PARTS = 4, TERMINAL_BYTES = 60, LOW_WATER = 3000, LONG_MS = 50000 };

static char message[BYTES];
static int message_file;
static atomic_bool stopping;

typedef struct {
  const char *name;
  void (*connect)(int ends[2]);       /* The call gets the second end. */
  long (*call)(int fd, char *buffer); /* Returns the bytes that it moved. */
  bool writes;
  long bytes, piece;
} Kind;

static void by_pipe(int ends[2]) { REQUIRE(pipe(ends) == 0); }
static void by_stream(int ends[2]) { make_sockets(ends, SOCK_STREAM); }
static void by_packets(int ends[2]) { make_sockets(ends, SOCK_SEQPACKET); }

static void by_timed_stream(int ends[2]) {
  by_stream(ends);
  set_timeout(ends[1], SO_SNDTIMEO, LONG_MS);
  set_timeout(ends[1], SO_RCVTIMEO, LONG_MS);
}

static void by_low_water(int ends[2]) {
  by_stream(ends);
  REQUIRE(setsockopt(ends[1], SOL_SOCKET, SO_RCVLOWAT, &(int){LOW_WATER}, sizeof(int)) == 0);
}

static void by_tcp(int ends[2]) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE(bind(listener, (void *)&address, size) == 0 && listen(listener, 1) == 0);
  REQUIRE(getsockname(listener, (void *)&address, &size) == 0);
  ends[1] = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){BYTES / 4}, sizeof(int)) == 0);
  REQUIRE(connect(ends[1], (void *)&address, size) == 0);
  ends[0] = accept(listener, NULL, NULL);
}

static void by_terminal(int ends[2]) {
  ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE(ends[0] >= 0 && unlockpt(ends[0]) == 0);
  ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY);
  struct termios raw;
  REQUIRE(tcgetattr(ends[1], &raw) == 0);
  cfmakeraw(&raw);
  raw.c_cc[VMIN] = TERMINAL_BYTES;
  REQUIRE(tcsetattr(ends[1], TCSANOW, &raw) == 0);
}

static void from_zero(int ends[2]) { ends[1] = open("/dev/zero", O_RDONLY); }
static void into_file(int ends[2]) { ends[1] = memfd_create("copy", 0); }

/* Uneven parts, one of them empty. */
static struct msghdr in_parts(char *buffer, struct iovec parts[PARTS]) {
  static const size_t bounds[PARTS + 1] = {0, 1001, 1001, BYTES / 2, BYTES};
  for (int i = 0; i < PARTS; i++)
    parts[i] = (struct iovec){buffer + bounds[i], bounds[i + 1] - bounds[i]};
  return (struct msghdr){.msg_iov = parts, .msg_iovlen = PARTS};
}

static long do_write(int fd, char *buffer) { return write(fd, buffer, BYTES); }
static long do_send(int fd, char *buffer) { return send(fd, buffer, BYTES, 0); }
static long do_recv(int fd, char *buffer) { return recv(fd, buffer, BYTES, MSG_WAITALL); }
static long do_read(int fd, char *buffer) { return read(fd, buffer, BYTES); }
static long do_read_key(int fd, char *buffer) { return read(fd, buffer, TERMINAL_BYTES); }
static long do_read_low(int fd, char *buffer) { return read(fd, buffer, LOW_WATER); }

static long do_getrandom(int fd, char *buffer) {
  (void)fd;
  return getrandom(buffer, BYTES, 0);
}

static long do_writev(int fd, char *buffer) {
  struct iovec parts[PARTS];
  return writev(fd, in_parts(buffer, parts).msg_iov, PARTS);
}

static long do_readv(int fd, char *buffer) {
  struct iovec parts[PARTS];
  return readv(fd, in_parts(buffer, parts).msg_iov, PARTS);
}

static long do_sendmsg(int fd, char *buffer) {
  struct iovec parts[PARTS];
  struct msghdr header = in_parts(buffer, parts);
  return sendmsg(fd, &header, 0);
}

static long do_recvmsg(int fd, char *buffer) {
  struct iovec parts[PARTS];
  struct msghdr header = in_parts(buffer, parts);
  return recvmsg(fd, &header, MSG_WAITALL);
}

static long do_batch(int fd, char *buffer, size_t each, bool sends) {
  struct iovec parts[PARTS];
  struct mmsghdr batch[PARTS];
  for (int i = 0; i < PARTS; i++) {
    parts[i] = (struct iovec){buffer + i * each, each};
    batch[i] = (struct mmsghdr){{.msg_iov = &parts[i], .msg_iovlen = 1}, 0};
  }
  int count = sends ? sendmmsg(fd, batch, PARTS, 0) : recvmmsg(fd, batch, PARTS, 0, NULL);
  long bytes = 0;
  for (int i = 0; i < count; i++) bytes += batch[i].msg_len;
  return bytes;
}

static long do_sendmmsg(int fd, char *buffer) { return do_batch(fd, buffer, BYTES / PARTS, true); }
static long do_recvmmsg(int fd, char *buffer) { return do_batch(fd, buffer, 100, false); }

static long do_sendfile(int fd, char *buffer) {
  (void)buffer;
  off_t offset = 0;
  lseek(fd, 0, SEEK_SET);
  long bytes = sendfile(fd, message_file, &offset, BYTES);
  return bytes == offset ? bytes : -1;
}

static long do_splice(int fd, char *buffer) {
  int ends[2];
  REQUIRE(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, BYTES) >= BYTES);
  REQUIRE(write(ends[1], buffer, BYTES) == BYTES);
  long bytes = splice(ends[0], NULL, fd, NULL, 2 * BYTES, 0);
  close(ends[0]);
  close(ends[1]);
  return bytes;
}

static const Kind KINDS[] = {
    {"write to a pipe", by_pipe, do_write, true, BYTES, 32 * KiB},
    {"write to a terminal", by_terminal, do_write, true, BYTES, 32 * KiB},
    {"writev", by_pipe, do_writev, true, BYTES, 32 * KiB},
    {"send", by_tcp, do_send, true, BYTES, 32 * KiB},
    {"send with a timeout", by_timed_stream, do_send, true, BYTES, 32 * KiB},
    {"sendmsg", by_stream, do_sendmsg, true, BYTES, 32 * KiB},
    {"sendmmsg", by_stream, do_sendmmsg, true, BYTES, 32 * KiB},
    {"sendfile to a socket", by_tcp, do_sendfile, true, BYTES, 32 * KiB},
    {"sendfile to a file", into_file, do_sendfile, true, BYTES, 0},
    {"splice", by_stream, do_splice, true, BYTES, 32 * KiB},
    {"recv", by_tcp, do_recv, false, BYTES, 32 * KiB},
    {"recv with a timeout", by_timed_stream, do_recv, false, BYTES, 32 * KiB},
    {"recvmsg", by_stream, do_recvmsg, false, BYTES, 32 * KiB},
    {"recvmmsg", by_packets, do_recvmmsg, false, PARTS * 100, 100},
    {"read with SO_RCVLOWAT", by_low_water, do_read_low, false, LOW_WATER, 500},
    {"read of a terminal", by_terminal, do_read_key, false, TERMINAL_BYTES, 10},
    {"read of /dev/zero", from_zero, do_read, false, BYTES, 0},
    {"readv of /dev/zero", from_zero, do_readv, false, BYTES, 0},
    {"getrandom", from_zero, do_getrandom, false, BYTES, 0},
};

static int ends_of[COUNT_OF(KINDS)][2];

static void *be_peer(void *argument) {
  const Kind *kind = argument;
  int fd = ends_of[kind - KINDS][0];
  char piece[32 * KiB];
  for (long at = 0, moved;; at = (at + moved) % kind->bytes) {
    long most = kind->bytes - at < kind->piece ? kind->bytes - at : kind->piece;
    moved = kind->writes ? read(fd, piece, most) : write(fd, message + at, most);
    REQUIRE(moved > 0 && (!kind->writes || memcmp(piece, message + at, moved) == 0));
    usleep(1000);
  }
}

static void *keep_calling(void *argument) {
  const Kind *kind = argument;
  char *buffer = kind->writes ? message : filled(BYTES);
  for (int calls = 1; !stopping; calls++) {
    if (!kind->writes && kind->piece) memset(buffer, 0, kind->bytes);
    long moved = kind->call(ends_of[kind - KINDS][1], buffer);
    if (moved != kind->bytes) fprintf(stderr, "%s moved %ld bytes\n", kind->name, moved);
    REQUIRE(moved == kind->bytes && (!kind->piece || memcmp(buffer, message, moved) == 0));
    if (!kind->piece && calls % 4 == 0) usleep(500);
  }
  return NULL;
}

int main(int argc, char **argv) {
  for (size_t i = 0; i < BYTES; i++) message[i] = (char)(i % 251);
  message_file = memfd_create("message", 0);
  REQUIRE(write(message_file, message, BYTES) == BYTES);
  pthread_t callers[COUNT_OF(KINDS)];
  for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
    KINDS[i].connect(ends_of[i]);
    if (KINDS[i].piece) start(be_peer, &KINDS[i]);
    callers[i] = start(keep_calling, &KINDS[i]);
  }
  be_paused(argc, argv);
  stopping = true;
  for (size_t i = 0; i < COUNT_OF(KINDS); i++) REQUIRE(pthread_join(callers[i], NULL) == 0);
  return 0;
}
