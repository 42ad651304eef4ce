#include "omlite/ascend/acl/memory.h"

#include <acl/ops/acl_dvpp.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>

#include "omlite/ascend/acl/contexts.h"
#include "omlite/base/sizes.h"

namespace omlite::acl {
namespace {

/// Every chip rounds a block's size up to a multiple of this.
constexpr size_t kGranule = 32;

size_t RoundedUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/// mimalloc, opened privately: linking it would replace the application's malloc and new. Without it, as
/// under a sanitizer, the C library's heap serves.
struct Heap {
  Heap() {
#ifdef OMLITE_MIMALLOC_LIBRARY
    void* library = dlopen(OMLITE_MIMALLOC_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) return;
    allocate = reinterpret_cast<decltype(allocate)>(dlsym(library, "mi_aligned_alloc"));
    release = reinterpret_cast<decltype(release)>(dlsym(library, "mi_free"));
#endif
  }

  void* (*allocate)(size_t alignment, size_t size) = std::aligned_alloc;
  void (*release)(void* pointer) = std::free;
};

struct BlockTable {
  std::mutex mutex;
  std::map<uintptr_t, std::shared_ptr<Block>> blocks;  ///< By address, with those of `freed`.
  std::map<std::optional<int32_t>, size_t> used_bytes;
  /// The latest blocks to be freed are held back, so that their addresses are still recognized.
  std::deque<std::shared_ptr<Block>> freed;
  size_t freed_bytes = 0;

  std::shared_ptr<Block> Around(const void* pointer) const {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    auto found = blocks.upper_bound(address);
    if (found == blocks.begin()) return nullptr;
    --found;
    // The address just past the end counts, so that a copy to it is known as an overrun.
    return address - found->first <= RoundedUp(found->second->size, kGranule) ? found->second : nullptr;
  }

  void Retire(const std::shared_ptr<Block>& block) {
    constexpr size_t kMostBlocks = 1024;
    constexpr size_t kMostBytes = size_t{64} << 20;
    while (!freed.empty() && (freed.size() >= kMostBlocks || freed_bytes + block->size > kMostBytes)) {
      freed_bytes -= freed.front()->size;
      blocks.erase(reinterpret_cast<uintptr_t>(freed.front()->data));
      freed.pop_front();
    }
    freed.push_back(block);
    freed_bytes += block->size;
    used_bytes[block->device] -= block->size;
    block->freed = true;
  }
};

size_t DeviceCapacity() {
  static const size_t bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return bytes;
}

aclError Malloc(const char* function, void** pointer, size_t size) {
  return Guard(function, [&] {
    NotNull(pointer, "devPtr");
    *pointer = AllocateBlock(size, CurrentContext()->device);
  });
}

void FreeBlock(void* pointer, bool on_device) {
  NotNull(pointer, "the pointer");
  auto& table = Global<BlockTable>();
  const std::lock_guard lock(table.mutex);
  const std::shared_ptr<Block> block = table.Around(pointer);
  if (!block) {
    Fail(ACL_ERROR_INVALID_PARAM, "%p is not from %s, or was freed long ago", pointer,
         on_device ? "aclrtMalloc" : "aclrtMallocHost");
  }
  if (block->freed) Fail(ACL_ERROR_INVALID_PARAM, "%p has been freed already", pointer);
  if (block->data != pointer)
    Fail(ACL_ERROR_INVALID_PARAM, "%p lies inside a block; free the block's start", pointer);
  if (block->device.has_value() != on_device) {
    Fail(ACL_ERROR_INVALID_PARAM, "%p is %s", pointer,
         on_device ? "host memory; use aclrtFreeHost" : "device memory; use aclrtFree");
  }
  table.Retire(block);
}

}  // namespace

// The spare bytes at the end keep the address past one block from being the start of the next.
Block::Block(size_t bytes, std::optional<int32_t> on_device)
    : size(bytes),
      device(on_device),
      data(static_cast<std::byte*>(
          Global<Heap>().allocate(kAlignment, RoundedUp(bytes + kGranule, kAlignment)))) {
  if (data == nullptr) Fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "the system has no %zu bytes to give", bytes);
}

Block::~Block() { Global<Heap>().release(data); }

void Region::CheckNotFreed() const {
  if (block && block->freed) {
    Fail(ACL_ERROR_RT_PARAM_INVALID,
         "the memory at %p was freed while it was still needed; synchronize or unload first",
         static_cast<void*>(bytes.data()));
  }
}

Region AnyRegion(const void* pointer, size_t size, const char* name, int code) {
  if (size == 0) return {};
  auto* start = static_cast<std::byte*>(const_cast<void*>(NotNull(pointer, name, code)));
  const bool exact = CurrentSettings()->check;
  auto& table = Global<BlockTable>();
  const std::lock_guard lock(table.mutex);
  std::shared_ptr<Block> block = table.Around(pointer);
  if (block) {
    if (block->freed) Fail(code, "%s (%p) has been freed", name, pointer);
    const size_t offset = start - block->data;
    const size_t end = exact ? block->size : RoundedUp(block->size, kGranule);
    if (offset > end || size > end - offset)
      Fail(code, "%s: %zu bytes at offset %zu go past the end of a block of %zu", name, size, offset,
           block->size);
  }
  return {std::move(block), {start, size}};
}

Region DeviceRegion(const void* pointer, size_t size, const char* name, int code) {
  Region region = AnyRegion(pointer, size, name, code);
  if (size > 0 && !region.on_device())
    Fail(code, "%s (%p) is host memory, where device memory from aclrtMalloc is needed", name, pointer);
  return region;
}

void* AllocateBlock(size_t size, std::optional<int32_t> device) {
  if (size == 0) Fail(ACL_ERROR_INVALID_PARAM, "the size is 0");
  auto& table = Global<BlockTable>();
  const std::lock_guard lock(table.mutex);
  size_t& used = table.used_bytes[device];
  if (size > DeviceCapacity() - used)
    Fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "%zu bytes were asked for, and %zu are free", size,
         DeviceCapacity() - used);
  const auto block = std::make_shared<Block>(size, device);
  table.blocks.emplace(reinterpret_cast<uintptr_t>(block->data), block);
  used += size;
  return block->data;
}

std::string DescribeLiveMemory() {
  auto& table = Global<BlockTable>();
  const std::lock_guard lock(table.mutex);
  std::string text;
  for (const auto& [device, bytes] : table.used_bytes) {
    if (bytes == 0) continue;
    text.append(text.empty() ? "" : "; ").append(std::to_string(bytes)).append(" bytes of ");
    text += device ? "memory on device " + std::to_string(*device) : "host memory";
  }
  return text;
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return Malloc(__func__, pointer, size);
}

aclError aclrtMallocAlign32(void** pointer, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return Malloc(__func__, pointer, size);
}

aclError aclrtMallocCached(void** pointer, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return Malloc(__func__, pointer, size);
}

aclError aclrtMallocHost(void** pointer, size_t size) {
  return Guard(__func__, [&] {
    NotNull(pointer, "hostPtr");
    *pointer = AllocateBlock(size, std::nullopt);
  });
}

aclError aclrtFree(void* pointer) {
  return Guard(__func__, [&] { FreeBlock(pointer, true); });
}

aclError aclrtFreeHost(void* pointer) {
  return Guard(__func__, [&] { FreeBlock(pointer, false); });
}

aclError acldvppMalloc(void** pointer, size_t size) { return Malloc(__func__, pointer, size); }

aclError acldvppFree(void* pointer) {
  return Guard(__func__, [&] { FreeBlock(pointer, true); });
}

aclError aclrtGetMemInfo(aclrtMemAttr /*attr*/, size_t* free, size_t* total) {
  return Guard(__func__, [&] {
    const int32_t device = CurrentContext()->device;
    auto& table = Global<BlockTable>();
    const std::lock_guard lock(table.mutex);
    *NotNull(free, "free") = DeviceCapacity() - table.used_bytes[device];
    *NotNull(total, "total") = DeviceCapacity();
  });
}

aclError aclrtMemFlush(void* pointer, size_t size) {
  return Guard(__func__, [&] { DeviceRegion(pointer, size, "devPtr"); });
}

aclError aclrtMemInvalidate(void* pointer, size_t size) {
  return Guard(__func__, [&] { DeviceRegion(pointer, size, "devPtr"); });
}

}  // extern "C"
