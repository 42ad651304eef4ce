#include "omlite/models/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "omlite/base/sizes.h"

namespace omlite::om {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kLeastReservedBytes = size_t{128} << 10;

/// Maps a huge page too much and gives back both ends, since only aligned ranges get huge pages.
void* MapHugePages(size_t bytes) {
  const size_t whole = RoundUp(bytes, sysconf(_SC_PAGESIZE));
  void* mapping =
      mmap(nullptr, whole + kHugePageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePageBytes;
  std::byte* start = static_cast<std::byte*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(start + whole, kHugePageBytes - lead);
  madvise(start, whole, MADV_HUGEPAGE);
  return start;
}

void* AllocateZeros(size_t bytes) {
  void* data = nullptr;
  if (posix_memalign(&data, kAlignment, bytes == 0 ? 1 : bytes) != 0) return nullptr;
  return std::memset(data, 0, bytes);
}

}  // namespace

Pages::~Pages() {
  if (mapped_) {
    munmap(bytes_.data(), bytes_.size());
  } else {
    std::free(bytes_.data());
  }
}

Result<Pages> Pages::Allocate(size_t bytes) {
  const bool huge = bytes >= kHugePageBytes;
  void* data = huge ? MapHugePages(bytes) : AllocateZeros(bytes);
  if (data == nullptr) return Errorf(Code::kOutOfMemory, "out of memory for a block of %zu bytes", bytes);
  return Pages(data, bytes, huge);
}

Result<Pages> Pages::Reserve(size_t bytes) {
  if (bytes < kLeastReservedBytes) return Allocate(bytes);
  void* data =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) return Errorf(Code::kOutOfMemory, "out of memory for a block of %zu bytes", bytes);
  madvise(data, bytes, MADV_NOHUGEPAGE);
  return Pages(data, bytes, true);
}

Result<Pages> Pages::CopyOf(std::span<const std::byte> bytes) {
  Result<Pages> copy = Allocate(bytes.size());
  if (copy && !bytes.empty()) std::memcpy(copy->bytes().data(), bytes.data(), bytes.size());
  return copy;
}

void Pages::Seal() const {
  if (mapped_) mprotect(bytes_.data(), bytes_.size(), PROT_READ);
}

}  // namespace omlite::om
