#pragma once

#include <cstdint>
#include <optional>

#include "omlite/backend/aicore/pipe_order.h"
#include "omlite/base/heap_array.h"

namespace omlite::aicore {

/// A stamp for each cell of a buffer, 0 until it is marked. Offsets are in bytes.
class Shadow {
 public:
  /// Neighbouring cells with one stamp.
  struct Stretch {
    Stamp stamp;
    int64_t begin, end;
  };

  bool empty() const { return cells_.empty(); }
  /// No cell's stamp is later.
  Stamp latest() const { return latest_; }

  /// Makes room, unless it has. A cell covers 2 to the power `shift` bytes.
  Status Cover(int64_t bytes, int shift);

  /// The stretch that starts at `begin`, cut at `end`.
  Stretch StretchAt(int64_t begin, int64_t end) const;
  void Mark(int64_t begin, int64_t end, Stamp stamp);
  /// Marks only the cells that have no stamp.
  void MarkFirst(int64_t begin, int64_t end, Stamp stamp);

  /// The first stretch whose stamp `is_wanted` accepts.
  std::optional<Stretch> Find(int64_t begin, int64_t end, const auto& is_wanted) const {
    while (begin < end) {
      const Stretch stretch = StretchAt(begin, end);
      if (is_wanted(stretch.stamp)) return stretch;
      begin = stretch.end;
    }
    return std::nullopt;
  }

 private:
  HeapArray<Stamp> cells_;
  int shift_ = 0;
  Stamp latest_ = 0;
};

}  // namespace omlite::aicore
