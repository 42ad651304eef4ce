// In a collective, each rank writes to every rank: its arguments, and whatever data that rank needs. So every
// rank notices a mismatch or an absence, and each combines the same parts in the same order.

#include <algorithm>

#include "omlite/ascend/acl/memory.h"
#include "omlite/ascend/acl/streams.h"
#include "omlite/ascend/hccl/communicator.h"
#include "omlite/ascend/hccl/reduction.h"

namespace omlite::hccl {
namespace {

using acl::Fail;
using Topic = Address::Topic;

enum class Kind : uint32_t {
  kAllReduce,
  kReduce,
  kReduceScatter,
  kAllGather,
  kScatter,
  kBroadcast,
  kAlltoAll,
  kAlltoAllV,
  kBarrier,
  kTransfer
};

/// How data flows in a kind of collective.
struct Pattern {
  const char* name;
  bool from_root = false;  ///< Only the root sends data.
  bool to_root = false;    ///< Only the root receives data.
  bool splits = false;     ///< The send buffer has a part for each rank.
  bool reduces = false;    ///< The parts that arrive are combined, and not laid side by side.
};

constexpr Pattern kPatterns[] = {{.name = "HcclAllReduce", .reduces = true},
                                 {.name = "HcclReduce", .to_root = true, .reduces = true},
                                 {.name = "HcclReduceScatter", .splits = true, .reduces = true},
                                 {.name = "HcclAllGather"},
                                 {.name = "HcclScatter", .from_root = true, .splits = true},
                                 {.name = "HcclBroadcast", .from_root = true},
                                 {.name = "HcclAlltoAll", .splits = true},
                                 {.name = "HcclAlltoAllV"},
                                 {.name = "HcclBarrier"},
                                 {.name = "HcclSend or HcclRecv"}};

/// What all ranks of a call must agree on.
struct Arguments {
  Kind kind = Kind::kBarrier;
  HcclDataType type = HCCL_DATA_TYPE_INT8;
  uint64_t count = 0;
  HcclReduceOp op = HCCL_REDUCE_SUM;
  uint32_t root = 0;

  bool operator==(const Arguments&) const = default;
  const Pattern& pattern() const {
    return kPatterns[std::min(static_cast<size_t>(kind), std::size(kPatterns) - 1)];
  }

  std::string Text() const {
    std::string text =
        std::string(pattern().name) + " of " + std::to_string(count) + " " + Name(FromHccl(type));
    if (pattern().reduces) text += " with op " + std::to_string(op);
    if (pattern().from_root || pattern().to_root) text += " with root " + std::to_string(root);
    return text;
  }
};

/// One side of HcclAlltoAllV.
struct UnevenParts {
  const void* buffer;
  const void* counts;
  const void* starts;
};

/// One rank's side of one call: checked on the caller's thread, and then run on the stream's.
class Exchange {
 public:
  Exchange(HcclComm comm, const Arguments& arguments)
      : self_(acl::Handles<Communicator>::Get(comm)),
        arguments_(arguments),
        limit_(acl::CurrentSettings()->time_limit) {
    const size_t element = SizeOf(FromHccl(arguments.type));
    if (element == 0) Fail(HCCL_E_PARA, "the HcclDataType %d is not supported", arguments.type);
    if (static_cast<unsigned>(arguments.op) > HCCL_REDUCE_MIN)
      Fail(HCCL_E_PARA, "there is no HcclReduceOp %d", arguments.op);
    CheckRank(arguments.root);
    if (arguments.count > SIZE_MAX / element / self_->size()) Fail(HCCL_E_PARA, "the count is too large");
    part_bytes_ = arguments.count * element;
  }

  void SetCollective(const void* send, const void* receive) {
    const Pattern& pattern = arguments_.pattern();
    const size_t ranks = self_->size();
    if (Sends(self_->rank)) send_ = Buffer(send, pattern.splits ? ranks : 1, "sendBuf");
    if (Receives(self_->rank))
      receive_ = Buffer(receive, pattern.reduces || pattern.from_root ? 1 : ranks, "recvBuf");
  }

  void SetUneven(const UnevenParts& send, const UnevenParts& receive) {
    uneven_send_ = Regions(send, "sendBuf");
    uneven_receive_ = Regions(receive, "recvBuf");
  }

  void SetTransfer(void* buffer, uint32_t peer, bool sending) {
    CheckRank(peer);
    if (peer == self_->rank) Fail(HCCL_E_PARA, "rank %u cannot be its own peer", peer);
    (sending ? send_ : receive_) = Buffer(buffer, 1, sending ? "sendBuf" : "recvBuf");
    topic_ = sending ? Topic::kData : Topic::kReceipt;
    peer_ = peer;
  }

  /// Queues exchanges of one communicator as one piece of work, which starts all before it waits for any.
  static void Queue(const char* name, std::vector<Exchange> exchanges, aclrtStream handle) {
    Communicator& self = *exchanges[0].self_;
    const auto stream = acl::DeviceStream::Of(handle);
    if (stream->device != self.device)
      Fail(HCCL_E_PARA, "the stream is on device %d, but rank %u is on device %d", stream->device, self.rank,
           self.device);
    for (Exchange& exchange : exchanges) exchange.number_ = self.NextNumber(exchange.topic_, exchange.peer_);
    stream->Enqueue(name, [all = std::move(exchanges)] { Run(all); });
  }

 private:
  bool Sends(uint32_t rank) const { return !arguments_.pattern().from_root || rank == arguments_.root; }
  bool Receives(uint32_t rank) const { return !arguments_.pattern().to_root || rank == arguments_.root; }

  void CheckRank(uint32_t rank) const {
    if (rank >= self_->size()) Fail(HCCL_E_PARA, "there is no rank %u among %u", rank, self_->size());
  }

  acl::Region Buffer(const void* pointer, size_t parts, const char* name) const {
    if (part_bytes_ > 0) NotNull(pointer, name);
    return acl::DeviceRegion(pointer, parts * part_bytes_, name, HCCL_E_PARA);
  }

  std::vector<acl::Region> Regions(const UnevenParts& parts, const char* name) const {
    const size_t element = SizeOf(FromHccl(arguments_.type));
    const auto* counts = static_cast<const uint64_t*>(NotNull(parts.counts, "an array of counts"));
    const auto* starts = static_cast<const uint64_t*>(NotNull(parts.starts, "an array of displacements"));
    std::vector<acl::Region> regions(self_->size());
    for (size_t peer = 0; peer < regions.size(); ++peer) {
      if (counts[peer] == 0) continue;
      if (std::max(counts[peer], starts[peer]) > SIZE_MAX / 2 / element)
        Fail(HCCL_E_PARA, "the count is too large");
      regions[peer] = acl::DeviceRegion(NotNull(parts.buffer, name), (starts[peer] + counts[peer]) * element,
                                        name, HCCL_E_PARA);
      regions[peer].bytes = regions[peer].bytes.last(counts[peer] * element);
    }
    return regions;
  }

  static void Run(const std::vector<Exchange>& exchanges) {
    Communicator& self = *exchanges[0].self_;
    try {
      // Otherwise each of many queued calls would wait out the limit.
      if (self.last_failure == HCCL_E_TIMEOUT)
        Fail(HCCL_E_TIMEOUT, "an earlier call on this communicator timed out; destroy it and make another");
      const Deadline deadline = std::chrono::steady_clock::now() + exchanges[0].limit_;
      std::vector<std::vector<Letter>> sent;
      sent.reserve(exchanges.size());
      for (const Exchange& exchange : exchanges) sent.push_back(exchange.Start());
      for (size_t i = 0; i < sent.size(); ++i) exchanges[i].Finish(sent[i], deadline);
    } catch (const acl::Failure& failure) {
      self.last_failure = ToHccl(failure.code);
      throw;
    }
  }

  Letter Write(uint32_t peer, std::span<const std::byte> data) const {
    Letter letter = WriteLetter({self_->group, topic_, number_, self_->rank, peer}, arguments_, data);
    Post(self_->processes[peer], letter);
    return letter;
  }

  Letter Expect(Topic topic, uint32_t peer, Deadline deadline) const {
    Letter letter = Await({self_->group, topic, number_, peer, self_->rank}, deadline);
    if (!letter) {
      Fail(HCCL_E_TIMEOUT,
           "rank %u waited %d s (OMLITE_ACL_TIMEOUT) for rank %u, which did not make the matching call",
           self_->rank, static_cast<int>(limit_.count()), peer);
    }
    return letter;
  }

  /// The letter's data, if its sender made the same call.
  std::span<const std::byte> Open(const Letter& letter, uint32_t peer, size_t bytes) const {
    Arguments theirs;
    const auto data = ReadLetter(letter, theirs);
    if (theirs != arguments_) {
      Fail(HCCL_E_PARA, "rank %u called %s, but rank %u called %s", self_->rank, arguments_.Text().c_str(),
           peer, theirs.Text().c_str());
    }
    if (data.size() != bytes)
      Fail(HCCL_E_PARA, "rank %u expects %zu bytes from rank %u, which sent %zu", self_->rank, bytes, peer,
           data.size());
    return data;
  }

  static void Deliver(std::span<const Letter> sent, Deadline deadline) {
    if (!Flush(sent, deadline)) Fail(HCCL_E_TIMEOUT, "another process did not take this rank's data in time");
  }

  /// Returns the letters that it has sent.
  std::vector<Letter> Start() const {
    send_.CheckNotFreed();
    receive_.CheckNotFreed();
    if (topic_ != Topic::kCollective) return {Write(peer_, send_.bytes)};
    std::vector<Letter> sent(self_->size());
    for (uint32_t peer = 0; peer < sent.size(); ++peer) {
      if (arguments_.kind == Kind::kAlltoAllV) {
        uneven_send_[peer].CheckNotFreed();
        uneven_receive_[peer].CheckNotFreed();
        sent[peer] = Write(peer, uneven_send_[peer].bytes);
        continue;
      }
      const size_t offset = arguments_.pattern().splits ? peer * part_bytes_ : 0;
      const bool has_data = Sends(self_->rank) && Receives(peer);
      sent[peer] = Write(peer, has_data ? send_.bytes.subspan(offset, part_bytes_) : std::span<std::byte>());
    }
    return sent;
  }

  void Finish(std::span<const Letter> sent, Deadline deadline) const {
    topic_ == Topic::kCollective ? FinishCollective(sent, deadline) : FinishTransfer(sent, deadline);
  }

  void FinishCollective(std::span<const Letter> sent, Deadline deadline) const {
    const Pattern& pattern = arguments_.pattern();
    const uint32_t ranks = self_->size();
    std::vector<Letter> arrived(ranks);
    for (uint32_t peer = 0; peer < ranks; ++peer) arrived[peer] = Expect(topic_, peer, deadline);
    Deliver(sent, deadline);

    if (arguments_.kind == Kind::kAlltoAllV) {
      for (uint32_t peer = 0; peer < ranks; ++peer) {
        const std::span<std::byte> place = uneven_receive_[peer].bytes;
        std::ranges::copy(Open(arrived[peer], peer, place.size()), place.begin());
      }
      return;
    }
    std::vector<std::span<const std::byte>> parts;
    for (uint32_t peer = 0; peer < ranks; ++peer) {
      const auto data = Open(arrived[peer], peer, Sends(peer) && Receives(self_->rank) ? part_bytes_ : 0);
      if (!data.empty()) parts.push_back(data);
    }
    if (pattern.reduces) return Reduce(arguments_.op, FromHccl(arguments_.type), parts, receive_.bytes);
    auto place = receive_.bytes.begin();
    for (const auto part : parts) place = std::ranges::copy(part, place).out;
  }

  void FinishTransfer(std::span<const Letter> sent, Deadline deadline) const {
    const bool sending = topic_ == Topic::kData;
    const Letter arrived = Expect(sending ? Topic::kReceipt : Topic::kData, peer_, deadline);
    Deliver(sent, deadline);
    std::ranges::copy(Open(arrived, peer_, sending ? 0 : part_bytes_), receive_.bytes.begin());
  }

  std::shared_ptr<Communicator> self_;
  Arguments arguments_;
  std::chrono::seconds limit_;
  size_t part_bytes_ = 0;
  acl::Region send_;
  acl::Region receive_;
  std::vector<acl::Region> uneven_send_;  ///< For each rank.
  std::vector<acl::Region> uneven_receive_;
  Topic topic_ = Topic::kCollective;
  uint32_t peer_ = 0;
  uint64_t number_ = 0;
};

void QueueCollective(const Arguments& arguments, const void* send, const void* receive, HcclComm comm,
                     aclrtStream stream) {
  Exchange exchange(comm, arguments);
  exchange.SetCollective(send, receive);
  Exchange::Queue(arguments.pattern().name, {exchange}, stream);
}

HcclResult Collective(const Arguments& arguments, const void* send, const void* receive, HcclComm comm,
                      aclrtStream stream) {
  return Guard(arguments.pattern().name, [&] { QueueCollective(arguments, send, receive, comm, stream); });
}

HcclResult Transfers(const char* function, const HcclSendRecvItem* items, uint32_t count, HcclComm comm,
                     aclrtStream stream) {
  return Guard(function, [&] {
    if (count == 0) Fail(HCCL_E_PARA, "itemNum is 0");
    std::vector<Exchange> exchanges;
    for (const HcclSendRecvItem& item : std::span(NotNull(items, "sendRecvInfo"), count)) {
      if (static_cast<unsigned>(item.sendRecvType) > HCCL_RECV)
        Fail(HCCL_E_PARA, "item %zu is neither HCCL_SEND nor HCCL_RECV", exchanges.size());
      exchanges.emplace_back(comm, Arguments{Kind::kTransfer, item.dataType, item.count})
          .SetTransfer(item.buf, item.remoteRank, item.sendRecvType == HCCL_SEND);
    }
    Exchange::Queue(function, std::move(exchanges), stream);
  });
}

}  // namespace
}  // namespace omlite::hccl

using namespace omlite;
using namespace omlite::hccl;

extern "C" {

HcclResult HcclAllReduce(void* send, void* receive, uint64_t count, HcclDataType type, HcclReduceOp op,
                         HcclComm comm, aclrtStream stream) {
  return Collective({Kind::kAllReduce, type, count, op}, send, receive, comm, stream);
}

HcclResult HcclReduce(void* send, void* receive, uint64_t count, HcclDataType type, HcclReduceOp op,
                      uint32_t root, HcclComm comm, aclrtStream stream) {
  return Collective({Kind::kReduce, type, count, op, root}, send, receive, comm, stream);
}

HcclResult HcclReduceScatter(void* send, void* receive, uint64_t count, HcclDataType type, HcclReduceOp op,
                             HcclComm comm, aclrtStream stream) {
  return Collective({Kind::kReduceScatter, type, count, op}, send, receive, comm, stream);
}

HcclResult HcclAllGather(void* send, void* receive, uint64_t count, HcclDataType type, HcclComm comm,
                         aclrtStream stream) {
  return Collective({Kind::kAllGather, type, count}, send, receive, comm, stream);
}

HcclResult HcclScatter(void* send, void* receive, uint64_t count, HcclDataType type, uint32_t root,
                       HcclComm comm, aclrtStream stream) {
  return Collective({.kind = Kind::kScatter, .type = type, .count = count, .root = root}, send, receive, comm,
                    stream);
}

HcclResult HcclBroadcast(void* buffer, uint64_t count, HcclDataType type, uint32_t root, HcclComm comm,
                         aclrtStream stream) {
  return Collective({.kind = Kind::kBroadcast, .type = type, .count = count, .root = root}, buffer, buffer,
                    comm, stream);
}

HcclResult HcclAlltoAll(const void* send, uint64_t count, HcclDataType type, const void* receive,
                        uint64_t receive_count, HcclDataType receive_type, HcclComm comm,
                        aclrtStream stream) {
  return Guard(__func__, [&] {
    if (count != receive_count || type != receive_type)
      Fail(HCCL_E_PARA, "the counts and types to send and to receive must be equal");
    QueueCollective({Kind::kAlltoAll, type, count}, send, receive, comm, stream);
  });
}

HcclResult HcclAlltoAllV(const void* send, const void* send_counts, const void* send_starts,
                         HcclDataType type, const void* receive, const void* receive_counts,
                         const void* receive_starts, HcclDataType receive_type, HcclComm comm,
                         aclrtStream stream) {
  return Guard(__func__, [&] {
    if (type != receive_type) Fail(HCCL_E_PARA, "the types to send and to receive must be equal");
    Exchange exchange(comm, {Kind::kAlltoAllV, type});
    exchange.SetUneven({send, send_counts, send_starts}, {receive, receive_counts, receive_starts});
    Exchange::Queue("HcclAlltoAllV", {exchange}, stream);
  });
}

HcclResult HcclBarrier(HcclComm comm, aclrtStream stream) {
  return Collective({}, nullptr, nullptr, comm, stream);
}

HcclResult HcclSend(void* buffer, uint64_t count, HcclDataType type, uint32_t peer, HcclComm comm,
                    aclrtStream stream) {
  const HcclSendRecvItem item{HCCL_SEND, buffer, count, type, peer};
  return Transfers(__func__, &item, 1, comm, stream);
}

HcclResult HcclRecv(void* buffer, uint64_t count, HcclDataType type, uint32_t peer, HcclComm comm,
                    aclrtStream stream) {
  const HcclSendRecvItem item{HCCL_RECV, buffer, count, type, peer};
  return Transfers(__func__, &item, 1, comm, stream);
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem* items, uint32_t count, HcclComm comm, aclrtStream stream) {
  return Transfers(__func__, items, count, comm, stream);
}

}  // extern "C"
