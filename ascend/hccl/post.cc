#include "omlite/ascend/hccl/post.h"

#include <algorithm>
#include <condition_variable>
#include <cstring>

#include "omlite/ascend/acl/streams.h"

namespace omlite::hccl {
namespace {

struct PostOffice {
  std::mutex mutex;
  std::condition_variable arrived;
  std::map<Address, Letter> letters;
  std::unique_ptr<Network> network;

  void File(const Letter& letter) {
    if (letter->size() < sizeof(Address)) return;
    Address address;
    std::memcpy(&address, letter->data(), sizeof address);
    letters[address] = letter;
    arrived.notify_all();
  }

  /// MPI moves data only while it is called, so with a network the waiting thread polls.
  template <typename Condition>
  bool WaitUntil(std::unique_lock<std::mutex>& lock, Deadline deadline, const Condition& holds) {
    constexpr std::chrono::microseconds kLongestPause(500);
    for (std::chrono::microseconds pause(1); !holds(); pause = std::min(pause * 2, kLongestPause)) {
      if (network) {
        for (const Letter& letter : network->Poll()) File(letter);
        if (holds()) break;
      }
      const Deadline now = std::chrono::steady_clock::now();
      if (now >= deadline) return false;
      acl::CheckNotAborted();
      arrived.wait_until(lock, now + (network ? pause : acl::kAbortPause));
    }
    return true;
  }
};

}  // namespace

void Post(std::optional<int> process, const Letter& letter) {
  auto& office = acl::Global<PostOffice>();
  const std::lock_guard lock(office.mutex);
  if (!process || !office.network) return office.File(letter);
  office.network->Send(*process, letter);
}

Letter Await(const Address& address, Deadline deadline) {
  auto& office = acl::Global<PostOffice>();
  std::unique_lock lock(office.mutex);
  if (!office.WaitUntil(lock, deadline, [&] { return office.letters.contains(address); })) return nullptr;
  Letter letter = office.letters.at(address);
  if (address.topic != Address::Topic::kHello) office.letters.erase(address);
  return letter;
}

bool Flush(std::span<const Letter> letters, Deadline deadline) {
  auto& office = acl::Global<PostOffice>();
  std::unique_lock lock(office.mutex);
  return office.WaitUntil(lock, deadline, [&] {
    return !office.network || std::ranges::none_of(letters, [&](const Letter& letter) {
      return office.network->IsSending(letter);
    });
  });
}

Processes JoinProcesses() {
  auto& office = acl::Global<PostOffice>();
  const std::lock_guard lock(office.mutex);
  if (!office.network) office.network = Network::Open();
  return office.network ? Processes{office.network->process(), office.network->process_count()} : Processes{};
}

}  // namespace omlite::hccl
