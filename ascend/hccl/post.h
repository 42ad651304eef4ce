#pragma once

// Letters between ranks, whether they are in one process or in several. Nothing here waits past a deadline,
// or once its stream is aborted.

#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace omlite::hccl {

using Deadline = std::chrono::steady_clock::time_point;
using Bytes = std::vector<std::byte>;

/// No two letters have the same one, so the order in which they arrive does not matter.
struct Address {
  enum class Topic : uint64_t { kHello, kCollective, kData, kReceipt };

  uint64_t group = 0;
  Topic topic = Topic::kHello;
  uint64_t number = 0;
  uint32_t from = 0;
  uint32_t to = 0;

  auto operator<=>(const Address&) const = default;
};

/// Starts with its Address.
using Letter = std::shared_ptr<const Bytes>;

/// To another process by its number in Network, or to this one. It does not wait.
void Post(std::optional<int> process, const Letter& letter);
/// Null if it has not come by the deadline. A hello stays, for the other ranks of this process.
Letter Await(const Address& address, Deadline deadline);
/// Whether those of the letters that were posted to other processes have left by the deadline.
bool Flush(std::span<const Letter> letters, Deadline deadline);

/// The other processes under mpirun. For one thread at a time.
class Network {
 public:
  virtual ~Network() = default;

  /// Null if this process was not started by mpirun with others, or omlite was built without MPI.
  static std::unique_ptr<Network> Open();

  virtual int process() const = 0;
  virtual int process_count() const = 0;
  /// Holds on to the letter until it has left.
  virtual void Send(int process, const Letter& letter) = 0;
  virtual bool IsSending(const Letter& letter) const = 0;
  /// Moves the transfers along, and returns the letters that have arrived.
  virtual std::vector<Letter> Poll() = 0;
};

struct Processes {
  int own = 0;
  int count = 1;
};

/// Opens the network on the first call.
Processes JoinProcesses();

}  // namespace omlite::hccl
