#include "omlite/backend/aicpu/totals.h"

#include "omlite/backend/aicpu/lanes.h"

namespace omlite::aicpu {
namespace {

template <typename Stored, typename Wide, typename Combine>
void FoldAcross(const Stored* values, int64_t count, Wide* totals) {
  ForEachLane<8>(count, [=](int64_t i) { totals[i] = Combine{}(totals[i], values[i]); });
}

/// Keeps several partial totals, so that no step waits for the one before it.
template <typename Stored, typename Wide, typename Combine>
void FoldAlong(const Stored* values, int64_t count, Wide* total) {
  constexpr int64_t kParts = 16;
  Wide folded = *total;
  int64_t done = 0;
  if (count >= 2 * kParts) {
    std::array<Wide, kParts> parts;
    for (int64_t i = 0; i < kParts; ++i) parts[i] = values[i];
    for (done = kParts; done + kParts <= count; done += kParts) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kParts; ++i) parts[i] = Combine{}(parts[i], values[done + i]);
    }
    for (const Wide part : parts) folded = Combine{}(folded, part);
  }
  // Of two zeros the first is the extreme, which the parts cannot tell.
  if (std::is_floating_point_v<Wide> && folded == 0 && Combine{}(2, 2) == 2) {
    folded = *total;
    done = 0;
  }
  for (; done < count; ++done) folded = Combine{}(folded, values[done]);
  *total = folded;
}

template <typename Stored, typename Wide>
void Fold(Reduction kind, const Stored* values, int64_t count, Wide* totals, bool into_one) {
  WithCombiner<Wide>(kind, [&]<typename Combine>(Combine) {
    if (into_one) return Vectorized<FoldAlong<Stored, Wide, Combine>>(values, count, totals);
    Vectorized<FoldAcross<Stored, Wide, Combine>>(values, count, totals);
  });
}

}  // namespace

template <typename Wide>
void Totals<Wide>::Add(const TensorView& x, const Stretch& stretch) {
  const auto fold = [&](const auto* values, int64_t count) {
    Fold(kind_, values, count, totals_.data(), count_ == 1);
  };
  if (stretch.stride == 1 && x.dtype == DataTypeOf<Wide>())
    return fold(ElementsOf<Wide>(x) + stretch.offset, stretch.count);
  if constexpr (std::is_same_v<Wide, int64_t>) {
    if (stretch.stride == 1 && x.dtype == DataType::kI32)
      return fold(ElementsOf<int32_t>(x) + stretch.offset, stretch.count);
  }
  ForEachRun(stretch.count, [&](int64_t first, int64_t count) {
    Run<Wide> values;
    Load(x, {stretch.offset + (first * stretch.stride), count, stretch.stride}, values.data());
    fold(values.data(), count);
  });
}

template <typename Wide>
void Totals<Wide>::Scan(const TensorView& x, const Stretch& stretch, const TensorView& y) {
  const auto scan = [&]<typename T>(const T* from, T* to, int64_t count, int64_t stride) {
    WithCombiner<Wide>(kind_, [&](auto combine) {
      Wide total = totals_[0];
      for (int64_t i = 0; i < count; ++i) {
        total = combine(total, from[i * stride]);
        to[i * stride] = static_cast<T>(total);
      }
      totals_[0] = total;
    });
  };
  const auto in_own_type = [&]<typename T>(T) {
    scan(ElementsOf<const T>(x) + stretch.offset, ElementsOf<T>(y) + stretch.offset, stretch.count,
         stretch.stride);
  };
  using Half = std::conditional_t<std::is_integral_v<Wide>, int32_t, float>;
  if (x.dtype == DataTypeOf<Wide>()) return in_own_type(Wide{});
  if (x.dtype == DataTypeOf<Half>()) return in_own_type(Half{});
  ForEachRun(stretch.count, [&](int64_t first, int64_t count) {
    const Stretch part{stretch.offset + (first * stretch.stride), count, stretch.stride};
    Run<Wide> values;
    Load(x, part, values.data());
    scan(values.data(), values.data(), count, 1);
    Store(y, part, values.data());
  });
}

template class Totals<double>;
template class Totals<int64_t>;
template class Totals<uint64_t>;

}  // namespace omlite::aicpu
