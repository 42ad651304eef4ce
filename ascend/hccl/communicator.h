#pragma once

#include <hccl/hccl.h>

#include <cstring>

#include "omlite/ascend/acl/call.h"
#include "omlite/ascend/hccl/post.h"

namespace omlite::hccl {

/// One rank's part of a communicator.
struct Communicator {
  static constexpr const char* kName = "communicator";
  static constexpr int kBadHandle = HCCL_E_PTR;

  uint64_t group = 0;
  uint32_t rank = 0;
  int32_t device = 0;
  std::vector<std::optional<int>> processes;  ///< Of each rank; nothing for those in this process.
  std::atomic<HcclResult> last_failure = HCCL_SUCCESS;

  uint32_t size() const { return processes.size(); }
  /// Counts the calls on a topic with a peer, which the peer counts alike.
  uint64_t NextNumber(Address::Topic topic, uint32_t peer) {
    const std::lock_guard lock(mutex_);
    return numbers_[{topic, peer}]++;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<Address::Topic, uint32_t>, uint64_t> numbers_;
};

/// Gives a failure of the AscendCL layer one of HCCL's codes.
inline HcclResult ToHccl(int code) {
  if (code == ACL_ERROR_BAD_ALLOC) return HCCL_E_MEMORY;
  if (code == ACL_ERROR_INTERNAL_ERROR) return HCCL_E_INTERNAL;
  if (code == ACL_ERROR_RT_STREAM_ABORT) return HCCL_E_RUNTIME;
  if (code == ACL_ERROR_UNINITIALIZE || code == ACL_ERROR_RT_CONTEXT_NULL) return HCCL_E_UNAVAIL;
  return code > HCCL_E_RESERVED ? HCCL_E_PARA : static_cast<HcclResult>(code);
}

/// Runs the body of an Hccl function.
template <typename Body>
HcclResult Guard(const char* function, const Body& body) {
  return ToHccl(acl::Guard(function, body));
}

template <typename T>
T* NotNull(T* pointer, const char* name) {
  return acl::NotNull(pointer, name, HCCL_E_PTR);
}

/// A letter is an address, a header of plain data, and then any bytes.
template <typename Header>
Letter WriteLetter(const Address& address, const Header& header, std::span<const std::byte> body = {}) {
  const auto bytes = std::make_shared<Bytes>();
  bytes->reserve(sizeof address + sizeof header + body.size());
  for (const std::span<const std::byte> part : std::initializer_list<std::span<const std::byte>>{
           std::as_bytes(std::span(&address, 1)), std::as_bytes(std::span(&header, 1)), body})
    bytes->insert(bytes->end(), part.begin(), part.end());
  return bytes;
}

/// Returns the bytes after the header.
template <typename Header>
std::span<const std::byte> ReadLetter(const Letter& letter, Header& header) {
  constexpr size_t kStart = sizeof(Address) + sizeof header;
  if (letter->size() < kStart)
    acl::Fail(HCCL_E_INTERNAL, "a message is too short; do all ranks use the same omlite?");
  std::memcpy(&header, letter->data() + sizeof(Address), sizeof header);
  return std::span(*letter).subspan(kStart);
}

}  // namespace omlite::hccl
