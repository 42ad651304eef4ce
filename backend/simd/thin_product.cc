// Products with too few columns to fill a vector. Each column takes kShare neighbouring lanes, for as many
// neighbouring elements of the depth.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/thin_product.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/pass.h"
#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR
namespace {

using Indices = hn::RebindToSigned<Wide>;
constexpr int kRows = 8;

/// kShare floats, repeated.
template <int kShare>
HWY_INLINE Vector Repeated(const float* from) {
  if constexpr (kShare == kLanes) return Whole::Load(from);
  if constexpr (kShare == 4) return hn::LoadDup128(Wide(), from);
  double pair = 0;
  std::memcpy(&pair, from, sizeof pair);
  return hn::BitCast(Wide(), hn::Set(hn::Repartition<double, Wide>(), pair));
}

template <int kShare>
class ThinPass {
 public:
  HWY_INLINE ThinPass(const Pass& pass, int64_t cols)
      : pass_(pass), columns_(cols), wholes_(pass.run_length / kShare), rest_(pass.run_length % kShare) {
    const auto* b = reinterpret_cast<const float*>(pass.b);
    Vector* to = weights_;
    for (int64_t run = 0; run < pass.runs; ++run, b += pass.run_length * isa::kPanelWidth) {
      for (int64_t step = 0; step < wholes_; ++step)
        *to++ = Interleaved(b + (step * kShare * isa::kPanelWidth));
      if (rest_ > 0) *to++ = Interleaved(b + ((pass.run_length - kShare) * isa::kPanelWidth));
    }
  }

  HWY_INLINE void Run() const {
    for (int64_t row = 0; row < pass_.rows; row += kRows) MultiplyRows(row);
  }

 private:
  static HWY_INLINE auto Parts() { return hn::And(hn::Iota(Indices(), 0), hn::Set(Indices(), kShare - 1)); }

  /// Of kShare rows of a panel.
  static HWY_INLINE Vector Interleaved(const float* rows) {
    constexpr int kShift = std::countr_zero(unsigned{kShare});
    const auto spread = hn::IndicesFromVec(Wide(), hn::ShiftRight<kShift>(hn::Iota(Indices(), 0)));
    Vector all = hn::Zero(Wide());
    OMLITE_UNROLL for (int part = 0; part < kShare; ++part) {
      all = hn::IfThenElse(hn::RebindMask(Wide(), hn::Eq(Parts(), hn::Set(Indices(), part))),
                           hn::TableLookupLanes(Whole::Load(rows + (part * isa::kPanelWidth)), spread), all);
    }
    return all;
  }

  /// Each column's sum, in the first lanes.
  static HWY_INLINE Vector Totals(Vector parts) {
    const Wide d;
    if constexpr (kShare == kLanes) return hn::SumOfLanes(d, parts);
    parts = hn::Add(parts, hn::Shuffle2301(parts));
    if constexpr (kShare == 4) parts = hn::Add(parts, hn::Shuffle1032(parts));
    const auto firsts = hn::Mul(hn::Iota(Indices(), 0), hn::Set(Indices(), kShare));
    return hn::TableLookupLanes(parts,
                                hn::IndicesFromVec(d, hn::And(firsts, hn::Set(Indices(), kLanes - 1))));
  }

  /// Rows past the end repeat the last, and are not stored.
  HWY_INLINE void MultiplyRows(int64_t row) const {
    const int64_t rows = std::min<int64_t>(kRows, pass_.rows - row);
    // A run's last step overlaps the one before, and leaves out the lanes that have been counted.
    const auto fresh =
        hn::RebindMask(Wide(), hn::Gt(Parts(), hn::Set(Indices(), static_cast<int32_t>(kShare - 1 - rest_))));
    Vector sums[kRows];
    OMLITE_UNROLL for (Vector& sum : sums) sum = hn::Zero(Wide());
    const Vector* weights = weights_;
    for (int64_t run = 0; run < pass_.runs; ++run) {
      const float* const* starts = pass_.starts + (run * pass_.table_rows) + row;
      const float* a[kRows];
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) a[r] = starts[std::min<int64_t>(r, rows - 1)];
      for (int64_t k = 0; k < wholes_ * kShare; k += kShare, ++weights) {
        OMLITE_UNROLL for (int r = 0; r < kRows; ++r) sums[r] =
            hn::MulAdd(Repeated<kShare>(a[r] + k), *weights, sums[r]);
      }
      if (rest_ == 0) continue;
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) sums[r] = hn::IfThenElse(
          fresh, hn::MulAdd(Repeated<kShare>(a[r] + pass_.run_length - kShare), *weights, sums[r]), sums[r]);
      ++weights;
    }
    const Vector bias = pass_.bias != nullptr ? columns_.Load(pass_.bias) : hn::Zero(Wide());
    OMLITE_UNROLL for (Vector& sum : sums) sum = hn::Add(Totals(sum), bias);
    // All loads come first: one that overlaps a masked store has to wait for it.
    OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
      if (pass_.addend != nullptr && r < rows)
        sums[r] = hn::Add(sums[r], columns_.Load(pass_.addend + ((row + r) * pass_.addend_stride)));
    }
    OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
      if (pass_.clamps) sums[r] = Clamp(Wide(), sums[r], pass_.low, pass_.high);
      if (r < rows) columns_.Store(sums[r], pass_.c + ((row + r) * pass_.c_stride));
    }
  }

  const Pass pass_;
  Partial columns_;
  int64_t wholes_, rest_;
  /// A run has at least kShare elements, so its overlapping step at most doubles it.
  Vector weights_[2 * kPassDepth / kShare];
};

template <int kShare>
HWY_NOINLINE void MultiplyInShares(const Pass& pass, int64_t cols) {
  ThinPass<kShare>(pass, cols).Run();
}

}  // namespace

void MultiplyThin(const Pass& pass, int64_t cols) {
  if (cols == 1 && pass.run_length >= kLanes) return MultiplyInShares<kLanes>(pass, cols);
  if (cols <= kLanes / 4 && pass.run_length >= 4) return MultiplyInShares<4>(pass, cols);
  MultiplyInShares<2>(pass, cols);
}
#endif

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
