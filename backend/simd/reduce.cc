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
HWY_INLINE float CombineLanes(D d, hn::Vec<D> vector) {
  float lanes[kLanesOf<D>];
  hn::StoreU(vector, d, lanes);
  OMLITE_UNROLL for (int64_t half = kLanesOf<D> / 2; half > 0; half /= 2) {
    OMLITE_UNROLL for (int64_t lane = 0; lane < half; ++lane) {
      lanes[lane] =
          hn::GetLane(How::Combine(hn::Set(Single(), lanes[lane]), hn::Set(Single(), lanes[lane + half])));
    }
  }
  return lanes[0];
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

/// A maximum that may lose a NaN, which softmax finds again when it subtracts.
struct QuickMaximum {
  static constexpr float kIdentity = -kInfinity;
  template <class V>
  static HWY_INLINE V Combine(V a, V b) {
    return hn::Max(a, b);
  }
};

template <class How, class F = Unchanged>
HWY_INLINE float ReduceRun(const float* from, int64_t count, F term = {}) {
  const Wide d;
  auto total = hn::Set(Single(), How::kIdentity);
  int64_t at = 0;
  if (count >= kLanes) {
    Vector parts[4];
    OMLITE_UNROLL for (Vector& part : parts) part = hn::Set(d, How::kIdentity);
    for (; at + (4 * kLanes) <= count; at += 4 * kLanes) {
      OMLITE_UNROLL for (int part = 0; part < 4; ++part) parts[part] =
          How::Combine(parts[part], term(d, hn::LoadU(d, from + at + (part * kLanes))));
    }
    for (; at + kLanes <= count; at += kLanes)
      parts[0] = How::Combine(parts[0], term(d, hn::LoadU(d, from + at)));
    total = hn::Set(Single(), CombineLanes<How>(d, How::Combine(How::Combine(parts[0], parts[1]),
                                                                How::Combine(parts[2], parts[3]))));
  }
  for (; at < count; ++at) total = How::Combine(total, term(Single(), hn::LoadU(Single(), from + at)));
  return hn::GetLane(total);
}

template <class How>
void ReduceRows(const Operands& operands) {
  const Tile& source = operands.tiles[1];
  for (int64_t row = 0; row < source.rows; ++row) {
    *Row(operands.tiles[0], row) =
        source.cols == 0 ? How::kIdentity : ReduceRun<How>(Row(source, row), source.cols);
  }
}

template <class How, int kVectors, class D>
HWY_INLINE void ReduceStrip(D d, const Operands& operands, int64_t col) {
  const Tile& source = operands.tiles[1];
  hn::Vec<D> totals[kVectors];
  OMLITE_UNROLL for (auto& total : totals) total = hn::Set(d, How::kIdentity);
  for (int64_t row = 0; row < source.rows; ++row) {
    const float* from = Row(source, row) + col;
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) totals[v] =
        How::Combine(totals[v], hn::LoadU(d, from + (v * kLanesOf<D>)));
  }
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v)
      hn::StoreU(totals[v], d, Row(operands.tiles[0], 0) + col + (v * kLanesOf<D>));
}

template <class How>
void ReduceColumns(const Operands& operands) {
  const int64_t cols = operands.tiles[0].cols;
  int64_t col = 0;
  for (; col + (4 * kLanes) <= cols; col += 4 * kLanes) ReduceStrip<How, 4>(Wide(), operands, col);
  for (; col + kLanes <= cols; col += kLanes) ReduceStrip<How, 1>(Wide(), operands, col);
  for (; col < cols; ++col) ReduceStrip<How, 1>(Single(), operands, col);
}

// In both of these, `to` may be `from`, so the overlapping last vector is computed first.

template <class D>
HWY_INLINE void SoftmaxRun(D d, float* to, const float* from, int64_t count) {
  constexpr int64_t kStep = kLanesOf<D>;
  const int64_t tail = count - kStep;
  const auto largest = hn::Set(d, ReduceRun<QuickMaximum>(from, count));
  const auto last = ExpOfNegative(d, hn::Sub(hn::LoadU(d, from + tail), largest));
  auto sum = hn::Zero(d);
  int64_t at = 0;
  for (; at < tail; at += kStep) {
    const auto value = ExpOfNegative(d, hn::Sub(hn::LoadU(d, from + at), largest));
    hn::StoreU(value, d, to + at);
    sum = hn::Add(sum, value);
  }
  sum = hn::Add(sum, hn::IfThenZeroElse(hn::FirstN(d, at - tail), last));
  const auto scale = hn::Div(hn::Set(d, 1.0F), hn::SumOfLanes(d, sum));
  for (at = 0; at < tail; at += kStep) hn::StoreU(hn::Mul(hn::LoadU(d, to + at), scale), d, to + at);
  hn::StoreU(hn::Mul(last, scale), d, to + tail);
}

template <class D>
HWY_INLINE void NormalizeRun(D d, const Operands& operands, int64_t row) {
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
    return hn::MulAdd(hn::Mul(hn::Sub(hn::LoadU(d, from + at), centre), factor), hn::LoadU(d, scale + at),
                      hn::LoadU(d, bias + at));
  };
  const int64_t tail = count - kLanesOf<D>;
  const auto last = normalize(tail);
  for (int64_t at = 0; at < tail; at += kLanesOf<D>) hn::StoreU(normalize(at), d, to + at);
  hn::StoreU(last, d, to + tail);
}

void SoftmaxRows(const Operands& operands) {
  const Tile& dst = operands.tiles[0];
  for (int64_t row = 0; row < dst.rows; ++row) {
    if (dst.cols < kLanes) {
      SoftmaxRun(Single(), Row(dst, row), Row(operands.tiles[1], row), dst.cols);
    } else {
      SoftmaxRun(Wide(), Row(dst, row), Row(operands.tiles[1], row), dst.cols);
    }
  }
}

void NormalizeRows(const Operands& operands) {
  for (int64_t row = 0; row < operands.tiles[0].rows; ++row) {
    if (operands.tiles[0].cols < kLanes) {
      NormalizeRun(Single(), operands, row);
    } else {
      NormalizeRun(Wide(), operands, row);
    }
  }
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
  Install(target, kTRowLayerNorm, NormalizeRows);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
