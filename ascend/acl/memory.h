#pragma once

// Device memory and pinned host memory. Both are ordinary memory whose blocks are tracked.

#include <any>
#include <cstddef>
#include <optional>
#include <span>

#include "omlite/ascend/acl/call.h"

namespace omlite::acl {

/// One allocation. Its bytes stay while anything refers to it, even after the application frees it.
struct Block {
  Block(size_t bytes, std::optional<int32_t> on_device);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  const size_t size;
  const std::optional<int32_t> device;  ///< Nothing for host memory.
  std::byte* const data;
  std::atomic<bool> freed = false;

  std::mutex working;  ///< Held by the run that has it as work memory.
  std::mutex notes_mutex;
  std::map<const void*, std::any> notes;  ///< See Region::Leave.
};

/// Bytes that have been checked against their block.
struct OMLITE_API Region {
  std::shared_ptr<Block> block;  ///< Null for memory that is not tracked, and if there are no bytes.
  std::span<std::byte> bytes;

  bool on_device() const { return block && block->device; }
  /// For queued work when its turn comes.
  void CheckNotFreed() const;

  /// Keeps a note with the region's first address, such as the gear chosen there. It needs a block.
  void Leave(std::any note) const {
    const std::lock_guard lock(block->notes_mutex);
    block->notes[bytes.data()] = std::move(note);
  }
  /// The last note left there, if it is a T.
  template <typename T>
  std::optional<T> Note() const {
    const std::lock_guard lock(block->notes_mutex);
    const auto found = block->notes.find(bytes.data());
    const T* note = found == block->notes.end() ? nullptr : std::any_cast<T>(&found->second);
    return note == nullptr ? std::nullopt : std::optional(*note);
  }
};

/// Fails with `code`, calling the pointer `name`, unless the bytes lie in one live block of device memory.
OMLITE_API Region DeviceRegion(const void* pointer, size_t size, const char* name,
                               int code = ACL_ERROR_INVALID_PARAM);
/// The same, but any memory will do.
Region AnyRegion(const void* pointer, size_t size, const char* name, int code = ACL_ERROR_INVALID_PARAM);

/// As aclrtMalloc on that device, or aclrtMallocHost on none.
void* AllocateBlock(size_t size, std::optional<int32_t> device);
/// The blocks that have not been freed, in words; empty if there are none.
std::string DescribeLiveMemory();

}  // namespace omlite::acl
