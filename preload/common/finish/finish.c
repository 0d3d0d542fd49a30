#include "common/finish/finish.h"

#include "common/finish/channel.h"
#include "common/finish/deadline.h"
#include "common/finish/waits.h"
#include "common/os/arithmetic.h"
#include "pause_cpu.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { MOST_BYTES = 0x7ffff000, MOST_MESSAGES = 1024 }; /* That the kernel moves in one call. */

typedef struct {
  const Call *call;
  const TransferKind *kind;
  Channel channel;
} Transfer;

typedef struct {
  const struct iovec *first;
  size_t count;
} Pieces;

static Pieces pieces_of(const Transfer *transfer) {
  const uint64_t *argument = transfer->call->argument;
  if (transfer->kind->shape == DATA_VECTOR) return (Pieces){(const void *)argument[1], argument[2]};
  const struct msghdr *message = (const void *)argument[1];
  return (Pieces){message->msg_iov, message->msg_iovlen};
}

static uint64_t bytes_asked(const Transfer *transfer) {
  if (transfer->kind->size != NO_ARGUMENT) return transfer->call->argument[transfer->kind->size];
  Pieces pieces = pieces_of(transfer);
  uint64_t bytes = 0;
  for (size_t i = 0; i < pieces.count; i++) bytes += pieces.first[i].iov_len;
  return bytes;
}

/* The program's array cannot be changed, so a piece that is partly done goes alone, as `part`. */
static Pieces pieces_left(const Transfer *transfer, uint64_t done, uint64_t *bytes,
                          struct iovec *part) {
  bool to_the_end = done + *bytes == bytes_asked(transfer);
  Pieces left = pieces_of(transfer);
  for (; done >= left.first->iov_len; left.first++, left.count--) done -= left.first->iov_len;
  if (done == 0 && to_the_end) return left;
  *bytes = smaller(left.first->iov_len - done, *bytes);
  *part = (struct iovec){(char *)left.first->iov_base + done, *bytes};
  return (Pieces){part, 1};
}

/* The address and the descriptors went with the first part, after which no SIGPIPE is due. */
static void drop_what_is_done_once(const TransferKind *kind, Call *call) {
  if (call->number == SYS_splice) call->argument[5] |= SPLICE_F_NONBLOCK; /* For its pipe only. */
  if (kind->message_flags == NO_ARGUMENT) return;
  call->argument[4] = call->argument[5] = 0;
  if (!kind->writes) return;
  call->argument[kind->message_flags] &= ~(uint64_t)MSG_FASTOPEN;
  call->argument[kind->message_flags] |= MSG_NOSIGNAL;
}

/* Asks for up to `*bytes` from `done` on, and sets that to how many it asked for. */
static NOINLINE Attempt move_part(const Transfer *transfer, uint64_t done, uint64_t *bytes) {
  const TransferKind *kind = transfer->kind;
  Call call = *transfer->call;
  drop_what_is_done_once(kind, &call);
  if (kind->size != NO_ARGUMENT) {
    call.argument[kind->size] = *bytes;
    if (kind->shape == DATA_BUFFER) call.argument[kind->size - 1] += done;
    return cpu_attempt(&call);
  }
  struct iovec part;
  Pieces left = pieces_left(transfer, done, bytes, &part);
  struct msghdr message = {.msg_iov = (struct iovec *)left.first, .msg_iovlen = left.count};
  if (kind->shape == DATA_VECTOR) call.argument[2] = left.count;
  call.argument[1] = kind->shape == DATA_VECTOR ? (uint64_t)left.first : (uint64_t)&message;
  return cpu_attempt(&call);
}

/* Waits as the call would have. A new call would take for itself a socket's error, which the
 * program is to get from its next one. */
static bool may_go_on(const Transfer *transfer) {
  const Channel *channel = &transfer->channel;
  /* Here poll asks for more than the call needs: all of VMIN anew, or a third of the buffer. */
  bool overasks =
      transfer->kind->shape == DATA_FILE || (channel->type == CHANNEL_DEVICE && !channel->writes);
  if (channel->type == CHANNEL_ENDLESS || (overasks && channel->deadline == NO_DEADLINE))
    return true;
  long events = channel_await(channel);
  long broken = channel->writes ? POLLHUP : POLLHUP | POLLERR;
  return events > 0 && (channel->type != CHANNEL_SOCKET || (events & broken) != broken);
}

static long peek_again(const Transfer *transfer, uint64_t wanted, long seen) {
  for (bool paused = true; paused && (uint64_t)seen < wanted;) {
    Attempt attempt = cpu_attempt(transfer->call);
    if (attempt.result > 0) seen = attempt.result;
    paused = attempt.paused;
  }
  return seen;
}

static bool takes_descriptors(const Transfer *transfer) {
  return transfer->call->number == SYS_recvmsg &&
         ((const struct msghdr *)transfer->call->argument[1])->msg_control;
}

static long finish_bytes(Transfer *transfer, uint64_t done) {
  uint64_t wanted = channel_least_bytes(&transfer->channel, transfer->call);
  if (done >= wanted || takes_descriptors(transfer)) return (long)done;
  wanted = smaller(smaller(wanted, MOST_BYTES), bytes_asked(transfer));
  if (call_message_flags(transfer->call) & MSG_PEEK)
    return peek_again(transfer, wanted, (long)done);
  for (bool paused = true; done < wanted && (!paused || may_go_on(transfer));) {
    uint64_t bytes = wanted - done;
    Attempt attempt = move_part(transfer, done, &bytes);
    paused = attempt.paused;
    if (paused && attempt.result == -EINTR) continue;
    if (attempt.result <= 0) break;
    done += (uint64_t)attempt.result;
    if (!paused && (uint64_t)attempt.result < bytes) break;
    channel_set_deadline(&transfer->channel, 0);
  }
  return (long)done;
}

/* On a stream, the last message may be partly sent. Returns whether it is whole now. */
static NOINLINE bool finish_sent_message(const Transfer *batch, struct mmsghdr *last) {
  const uint64_t *argument = batch->call->argument;
  Call call = {SYS_sendmsg, {argument[0], (uint64_t)&last->msg_hdr, argument[3]}};
  Transfer transfer = {&call, call_transfer_kind(&call), batch->channel};
  last->msg_len = (unsigned)finish_bytes(&transfer, last->msg_len);
  return last->msg_len == bytes_asked(&transfer);
}

/* recvmmsg leaves its interruption in the socket, as the error for the next call. One that asks
 * for no message takes it out. Returns whether the call's own timeout has time left. */
static bool forget_interruption(const Call *call) {
  sys(recvmmsg, call->argument[0], call->argument[1], 0, 0, NULL);
  const struct timespec *left = (const void *)call->argument[4];
  return !left || left->tv_sec || left->tv_nsec;
}

static NOINLINE long finish_messages(Transfer *transfer, uint64_t done) {
  Call call = *transfer->call;
  struct mmsghdr *messages = (void *)call.argument[1];
  bool writes = transfer->kind->writes;
  uint64_t wanted =
      writes ? smaller((unsigned)call.argument[2], MOST_MESSAGES) : (unsigned)call.argument[2];
  for (bool paused = transfer->channel.type == CHANNEL_SOCKET; paused;) {
    if (writes && !finish_sent_message(transfer, &messages[done - 1])) break;
    if (done == wanted || (!writes && !forget_interruption(&call)) || !may_go_on(transfer)) break;
    call.argument[1] = (uint64_t)&messages[done];
    call.argument[2] = wanted - done;
    Attempt attempt = cpu_attempt(&call);
    paused = attempt.paused && (attempt.result > 0 || attempt.result == -EINTR);
    if (attempt.result <= 0) continue;
    done += (uint64_t)attempt.result;
    channel_set_deadline(&transfer->channel, 0);
  }
  return (long)done;
}

/* For a call that has done nothing yet, which mostly means a socket with a timeout. */
static Attempt begin_again(Transfer *transfer) {
  bool connects = transfer->call->number == SYS_connect;
  bool is_timed =
      transfer->channel.type == CHANNEL_SOCKET && transfer->channel.deadline != NO_DEADLINE;
  Attempt attempt;
  do {
    long events = is_timed ? channel_await(&transfer->channel) : POLLIN;
    if (events <= 0) return (Attempt){events ?: connects ? -EINPROGRESS : -EAGAIN, false};
    attempt = cpu_attempt(transfer->call);
  } while (attempt.paused && attempt.result == -EINTR);
  if (connects && attempt.result == -EALREADY) attempt.result = -EINPROGRESS;
  channel_set_deadline(&transfer->channel, 0);
  return attempt;
}

static NOINLINE long finish_transfer(CutCall *cut, const TransferKind *kind) {
  Transfer transfer = {&cut->call, kind, channel_of(&cut->call, kind, cut->waited_ns)};
  if (cut->result == -EINTR) {
    Attempt attempt = begin_again(&transfer);
    cut->result = attempt.result;
    if (!attempt.paused || call_fate(cut, false) != CALL_FINISH) return cut->result;
  }
  uint64_t done = (uint64_t)cut->result;
  return kind->shape == DATA_MESSAGES ? finish_messages(&transfer, done)
                                      : finish_bytes(&transfer, done);
}

long finish_call(CutCall *cut) {
  const TransferKind *transfer = call_transfer_kind(&cut->call);
  return transfer ? finish_transfer(cut, transfer) : finish_wait(cut, call_wait_kind(&cut->call));
}
