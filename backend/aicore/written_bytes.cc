#include <algorithm>
#include <cstring>

#include "omlite/backend/aicore/checker.h"

namespace omlite::aicore {

Result<WrittenBytes> WrittenBytes::Track(std::span<const std::byte> memory) {
  WrittenBytes tracker;
  tracker.start_ = memory.data();
  OMLITE_ASSIGN(tracker.written_, HeapArray<bool>::Create(memory.size()));
  return tracker;
}

int64_t WrittenBytes::PlaceOf(const std::byte* data) const {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(start_));
}

void WrittenBytes::Mark(const std::byte* data, int64_t bytes, bool written) {
  const int64_t begin = std::max<int64_t>(PlaceOf(data), 0);
  const int64_t end = std::min<int64_t>(PlaceOf(data) + bytes, std::ssize(written_));
  if (begin < end) std::memset(&written_[begin], written ? 1 : 0, end - begin);
}

int64_t WrittenBytes::CountUntil(const std::byte* data, int64_t bytes, bool written) const {
  const int64_t place = PlaceOf(data);
  const int64_t begin = std::max<int64_t>(place, 0);
  const int64_t end = std::min<int64_t>(place + bytes, std::ssize(written_));
  if (written && (begin != place || begin >= end)) return 0;
  if (begin >= end) return bytes;
  const auto* found = static_cast<const bool*>(std::memchr(&written_[begin], written ? 1 : 0, end - begin));
  if (found != nullptr) return found - written_.data() - place;
  return written ? end - place : bytes;
}

}  // namespace omlite::aicore
