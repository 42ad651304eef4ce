// Instructions that look at whole rows or columns.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/reduce.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

template <class How, class D>
HWY_INLINE float CombineLanes(D /*d*/, hn::Vec<D> vector) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kLanesOf<D> > 1) {
    const hn::Half<D> half;
    return CombineLanes<How>(half, How::Combine(hn::LowerHalf(half, vector), hn::UpperHalf(half, vector)));
  }
#endif
  return hn::GetLane(vector);
}

struct Unchanged {
  template <class D, class V>
  HWY_INLINE V operator()(D /*d*/, V x) const {
    return x;
  }
};

struct SquaredDistance {
  float centre;

  template <class D, class V>
  HWY_INLINE V operator()(D d, V x) const {
    const V distance = hn::Sub(x, hn::Set(d, centre));
    return hn::Mul(distance, distance);
  }
};

/// exp(x - largest), where what is too small to count in a sum of at least 1 comes out as 0 or nearly.
struct ShiftedExp {
  float largest;
  template <class D, class V>
  HWY_INLINE V operator()(D d, V x) const {
    return ExpInRange(d, AtLeast(hn::Sub(x, hn::Set(d, largest)), hn::Set(d, -80.0F)), hn::Zero(d));
  }
};

/// A maximum that may lose a NaN, which softmax finds again when it subtracts.
struct QuickMaximum {
  static constexpr float kIdentity = -kInfinity;
  template <class V>
  static HWY_INLINE V Combine(V a, V b) {
    return hn::Max(a, b);
  }
};

/// A sum of more terms than this is taken in halves, so that it does not drift.
constexpr int64_t kLongestRun = 128 * kLanes;

template <class How, class F>
HWY_INLINE float ReduceShortRun(const float* from, int64_t count, F term) {
  const Wide d;
  const Vector identity = hn::Set(d, How::kIdentity);
  Vector total = identity;
  int64_t at = 0;
  if (count >= 4 * kLanes) {
    Vector parts[4] = {identity, identity, identity, identity};
    for (; at + (4 * kLanes) <= count; at += 4 * kLanes) {
      OMLITE_UNROLL for (int part = 0; part < 4; ++part) parts[part] =
          How::Combine(parts[part], term(d, hn::LoadU(d, from + at + (part * kLanes))));
    }
    total = How::Combine(How::Combine(parts[0], parts[1]), How::Combine(parts[2], parts[3]));
  }
  for (; at + kLanes <= count; at += kLanes) total = How::Combine(total, term(d, hn::LoadU(d, from + at)));
  if (at < count) {
    const Partial rest(count - at);
    total = How::Combine(total, rest.Or(term(d, rest.Load(from + at)), identity));
  }
  return CombineLanes<How>(d, total);
}

template <class F>
HWY_NOINLINE float SumInHalves(const float* from, int64_t count, F term) {
  if (count <= kLongestRun) return ReduceShortRun<Sum>(from, count, term);
  const int64_t half = RoundUp(count / 2, 4 * kLanes);
  return SumInHalves(from, half, term) + SumInHalves(from + half, count - half, term);
}

template <class How, class F = Unchanged>
HWY_INLINE float ReduceRun(const float* from, int64_t count, F term = {}) {
  if constexpr (std::is_same_v<How, Sum>) {
    if (count > kLongestRun) return SumInHalves(from, count, term);
  }
  return ReduceShortRun<How>(from, count, term);
}

template <class How>
void ReduceRows(const Operands& operands) {
  const Tile& source = operands.tiles[1];
  for (int64_t row = 0; row < source.rows; ++row) {
    *Row(operands.tiles[0], row) =
        source.cols == 0 ? How::kIdentity : ReduceRun<How>(Row(source, row), source.cols);
  }
}

template <class How, int kVectors, class Lanes>
HWY_INLINE void ReduceStrip(const Lanes lanes, const Operands& operands, int64_t col) {
  const Wide d;
  const Tile& source = operands.tiles[1];
  Vector totals[kVectors];
  OMLITE_UNROLL for (auto& total : totals) total = hn::Set(d, How::kIdentity);
  // In bands, so that a sum does not drift.
  constexpr int64_t kBandRows = 64;
  for (int64_t first = 0; first < source.rows; first += kBandRows) {
    Vector band[kVectors];
    OMLITE_UNROLL for (auto& total : band) total = hn::Set(d, How::kIdentity);
    for (int64_t row = first; row < std::min(first + kBandRows, source.rows); ++row) {
      const float* from = Row(source, row) + col;
      OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) band[v] =
          How::Combine(band[v], lanes.Load(from + (v * kLanes)));
    }
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) totals[v] = How::Combine(totals[v], band[v]);
  }
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v)
      lanes.Store(totals[v], Row(operands.tiles[0], 0) + col + (v * kLanes));
}

template <class How>
void ReduceColumns(const Operands& operands) {
  const int64_t cols = operands.tiles[0].cols;
  int64_t col = 0;
  for (; col + (4 * kLanes) <= cols; col += 4 * kLanes) ReduceStrip<How, 4>(Whole(), operands, col);
  for (; col < cols; col += kLanes) ReduceStrip<How, 1>(Partial(std::min(kLanes, cols - col)), operands, col);
}

// In softmax and layer norm dst may be the source, so the overlapping last vector of a row is computed first.

/// Writes exp(x - largest), lifted, and returns the sum.
template <class D>
HWY_INLINE float ExponentiateRun(D d, float* to, const float* from, int64_t count, float largest) {
  constexpr int64_t kStep = kLanesOf<D>;
  const int64_t tail = count - kStep;
  const auto shift = hn::Set(d, largest);
  const auto last = LiftedExp(d, hn::Sub(hn::LoadU(d, from + tail), shift));
  auto sum = hn::Zero(d);
  int64_t at = 0;
  for (; kStep > 1 && at + (3 * kStep) < tail; at += 4 * kStep) {
    hn::Vec<D> values[4];
    OMLITE_UNROLL for (int v = 0; v < 4; ++v) values[v] =
        LiftedExp(d, hn::Sub(hn::LoadU(d, from + at + (v * kStep)), shift));
    OMLITE_UNROLL for (int v = 0; v < 4; ++v) hn::StoreU(values[v], d, to + at + (v * kStep));
    sum = hn::Add(sum, hn::Add(hn::Add(values[0], values[1]), hn::Add(values[2], values[3])));
  }
  for (; at < tail; at += kStep) {
    const auto value = LiftedExp(d, hn::Sub(hn::LoadU(d, from + at), shift));
    hn::StoreU(value, d, to + at);
    sum = hn::Add(sum, value);
  }
  hn::StoreU(last, d, to + tail);
  return hn::GetLane(hn::SumOfLanes(d, hn::Add(sum, hn::IfThenZeroElse(hn::FirstN(d, at - tail), last))));
}

template <class D>
HWY_INLINE void ScaleRun(D d, float* values, int64_t count, float factor) {
  const int64_t tail = count - kLanesOf<D>;
  const auto scale = hn::Set(d, factor);
  const auto last = hn::Mul(hn::LoadU(d, values + tail), scale);
  _Pragma("GCC unroll 4") for (int64_t at = 0; at < tail; at += kLanesOf<D>)
      hn::StoreU(hn::Mul(hn::LoadU(d, values + at), scale), d, values + at);
  hn::StoreU(last, d, values + tail);
}

/// Each phase takes several rows, so that one row's result is not awaited before the next row starts.
template <class D>
HWY_INLINE void SoftmaxRowsWith(D d, const Tile dst, const Tile source) {
  constexpr int64_t kMostRows = 16;
  const int64_t band = std::clamp<int64_t>(2048 / dst.cols, 1, kMostRows);
  float found[kMostRows];
  for (int64_t first = 0; first < dst.rows; first += band) {
    const int64_t rows = std::min(band, dst.rows - first);
    for (int64_t r = 0; r < rows; ++r) found[r] = ReduceRun<QuickMaximum>(Row(source, first + r), dst.cols);
    for (int64_t r = 0; r < rows; ++r) {
      float* row = Row(dst, first + r);
      const float sum = ExponentiateRun(d, row, Row(source, first + r), dst.cols, found[r]);
      found[r] = 1 / (dst.cols <= 2 * kLongestRun ? sum : SumInHalves(row, dst.cols, Unchanged()));
    }
    for (int64_t r = 0; r < rows; ++r) ScaleRun(d, Row(dst, first + r), dst.cols, found[r]);
  }
}

template <class Lanes>
void NormalizeRun(const Lanes lanes, const Operands& operands, int64_t row) {
  const Wide d;
  const int64_t count = operands.tiles[0].cols;
  const float* from = Row(operands.tiles[1], row);
  const float* scale = Row(operands.tiles[2], 0);
  const float* bias = Row(operands.tiles[3], 0);
  float* to = Row(operands.tiles[0], row);
  const float mean = ReduceRun<Sum>(from, count) / static_cast<float>(count);
  const float variance = ReduceRun<Sum>(from, count, SquaredDistance{mean}) / static_cast<float>(count);
  const auto centre = hn::Set(d, mean);
  const auto factor = hn::Set(d, 1 / __builtin_sqrtf(variance + FloatArgument(operands, 0)));
  const auto normalize = [&](int64_t at) HWY_ATTR {
    return hn::MulAdd(hn::Mul(hn::Sub(lanes.Load(from + at), centre), factor), lanes.Load(scale + at),
                      lanes.Load(bias + at));
  };
  const int64_t tail = count - lanes.count();
  const auto last = normalize(tail);
  for (int64_t at = 0; at < tail; at += kLanes) lanes.Store(normalize(at), to + at);
  lanes.Store(last, to + tail);
}

/// The sum of exp(x - largest). A short run ends with a whole vector, since its last few terms would cost as
/// much as the rest.
template <class D>
HWY_INLINE float SumOfPowers(D d, const float* from, int64_t count, float largest) {
  const ShiftedExp term{largest};
  if (count > 16 * kLanes) return SumInHalves(from, count, term);
  const int64_t tail = count - kLanesOf<D>;
  auto sum = hn::Zero(d);
  int64_t at = 0;
  for (; at < tail; at += kLanesOf<D>) sum = hn::Add(sum, term(d, hn::LoadU(d, from + at)));
  const auto last = hn::IfThenZeroElse(hn::FirstN(d, at - tail), term(d, hn::LoadU(d, from + tail)));
  return CombineLanes<Sum>(d, hn::Add(sum, last));
}

/// In phases over several rows, as softmax is.
template <class D>
HWY_INLINE void LogSoftmaxRowsWith(D d, const Tile dst, const Tile source) {
  constexpr int64_t kMostRows = 16;
  const int64_t band = std::clamp<int64_t>(2048 / dst.cols, 1, kMostRows);
  const int64_t tail = dst.cols - kLanesOf<D>;
  for (int64_t first = 0; first < dst.rows; first += band) {
    const int64_t rows = std::min(band, dst.rows - first);
    float largest[kMostRows];
    float sums[kMostRows] = {};
    for (int64_t r = 0; r < rows; ++r) largest[r] = ReduceRun<QuickMaximum>(Row(source, first + r), dst.cols);
    for (int64_t r = 0; r < rows; ++r) sums[r] = SumOfPowers(d, Row(source, first + r), dst.cols, largest[r]);
    for (int64_t r = 0; r < rows; r += kLanes)
      hn::StoreU(Log(Wide(), hn::LoadU(Wide(), sums + r)), Wide(), sums + r);
    for (int64_t r = 0; r < rows; ++r) {
      const float* from = Row(source, first + r);
      float* to = Row(dst, first + r);
      // Two subtractions: beside a huge maximum, the logarithm would be lost in their sum.
      const auto shift = hn::Set(d, largest[r]);
      const auto logarithm = hn::Set(d, sums[r]);
      const auto last = hn::Sub(hn::Sub(hn::LoadU(d, from + tail), shift), logarithm);
      for (int64_t at = 0; at < tail; at += kLanesOf<D>)
        hn::StoreU(hn::Sub(hn::Sub(hn::LoadU(d, from + at), shift), logarithm), d, to + at);
      hn::StoreU(last, d, to + tail);
    }
  }
}

/// Rows that do not fill a vector.
template <bool kLogarithm>
void SoftmaxShortRows(const Tile dst, const Tile source) {
  const Wide d;
  const Partial lanes(dst.cols);
  for (int64_t row = 0; row < dst.rows; ++row) {
    const Vector x = lanes.Load(Row(source, row));
    const float largest = CombineLanes<QuickMaximum>(d, lanes.Or(x, hn::Set(d, -kInfinity)));
    const Vector shifted = hn::Sub(x, hn::Set(d, largest));
    const Vector powers = kLogarithm ? ShiftedExp{largest}(d, x) : LiftedExp(d, shifted);
    const Vector sum = hn::SumOfLanes(d, lanes.Or(powers, hn::Zero(d)));
    lanes.Store(kLogarithm ? hn::Sub(shifted, Log(d, sum)) : hn::Div(powers, sum), Row(dst, row));
  }
}

void LogSoftmaxRows(const Operands& operands) {
  if (operands.tiles[0].cols < kLanes) return SoftmaxShortRows<true>(operands.tiles[0], operands.tiles[1]);
  LogSoftmaxRowsWith(Wide(), operands.tiles[0], operands.tiles[1]);
}

void SoftmaxRows(const Operands& operands) {
  if (operands.tiles[0].cols < kLanes) return SoftmaxShortRows<false>(operands.tiles[0], operands.tiles[1]);
  SoftmaxRowsWith(Wide(), operands.tiles[0], operands.tiles[1]);
}

void NormalizeRows(const Operands& operands) {
  const Tile& dst = operands.tiles[0];
  for (int64_t row = 0; row < dst.rows; ++row)
    dst.cols < kLanes ? NormalizeRun(Partial(dst.cols), operands, row) : NormalizeRun(Whole(), operands, row);
}

}  // namespace

void InstallReduce(Target& target) {
  using enum isa::Opcode;
  Install(target, kTRowSum, ReduceRows<Sum>);
  Install(target, kTRowMax, ReduceRows<Maximum>);
  Install(target, kTRowMin, ReduceRows<Minimum>);
  Install(target, kTColSum, ReduceColumns<Sum>);
  Install(target, kTColMax, ReduceColumns<Maximum>);
  Install(target, kTColMin, ReduceColumns<Minimum>);
  Install(target, kTRowSoftmax, SoftmaxRows);
  Install(target, kTRowLogSoftmax, LogSoftmaxRows);
  Install(target, kTRowLayerNorm, NormalizeRows);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
