// The f32 elementwise instructions.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/elementwise.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

/// tcmp by blocks, which fill a vector of bytes at once. In whole.cc.
void CompareLongRows(const Operands& operands);

namespace {

// Each function takes the tag, then one vector for each source.
#define OMLITE_FUNCTION(Name, expression)                                                                  \
  struct Name {                                                                                            \
    template <class D, class V>                                                                            \
    HWY_INLINE V operator()([[maybe_unused]] D d, V a, [[maybe_unused]] V b, [[maybe_unused]] V c) const { \
      return expression;                                                                                   \
    }                                                                                                      \
  }

OMLITE_FUNCTION(Plus, hn::Add(a, b));
OMLITE_FUNCTION(Minus, hn::Sub(a, b));
OMLITE_FUNCTION(Times, hn::Mul(a, b));
OMLITE_FUNCTION(Over, hn::Div(a, b));
OMLITE_FUNCTION(Smaller, Minimum::Combine(a, b));
OMLITE_FUNCTION(Larger, Maximum::Combine(a, b));
OMLITE_FUNCTION(PRelu, hn::IfThenElse(hn::Lt(a, hn::Zero(d)), hn::Mul(a, b), a));
OMLITE_FUNCTION(Magnitude, hn::Abs(a));
OMLITE_FUNCTION(Negative, hn::Neg(a));
OMLITE_FUNCTION(Relu, AtLeast(a, hn::Zero(d)));
OMLITE_FUNCTION(Exponential, Exp(d, a));
OMLITE_FUNCTION(Logarithm, Log(d, a));
OMLITE_FUNCTION(SquareRoot, hn::Sqrt(a));
OMLITE_FUNCTION(Reciprocal, hn::Div(hn::Set(d, 1.0F), a));
OMLITE_FUNCTION(Fma, hn::MulAdd(a, b, c));
OMLITE_FUNCTION(Erf, Saturate(d, a, isa::kErf));
OMLITE_FUNCTION(Tanh, Saturate(d, a, isa::kTanh));
OMLITE_FUNCTION(Logistic, Sigmoid(d, a));
OMLITE_FUNCTION(Swish, Silu(d, a));
OMLITE_FUNCTION(Gelu, hn::Mul(a, hn::MulAdd(Saturate(d, hn::Mul(a, hn::Set(d, 0.707106781F)), isa::kErf),
                                            hn::Set(d, 0.5F), hn::Set(d, 0.5F))));
#undef OMLITE_FUNCTION

struct Bounded {
  float low, high;

  template <class D, class V>
  HWY_INLINE V operator()(D d, V a, V /*b*/, V /*c*/) const {
    return Clamp(d, a, low, high);
  }
};

constexpr int kInterleaved = 4;

/// One row of a source. A broadcast value is spread over a few vectors, at which every column's mask then
/// points.
struct Stream {
  const float* data;
  int64_t mask;
};

template <size_t kSources, class D, class F>
HWY_INLINE hn::Vec<D> Apply(D d, const F& function, const std::array<Stream, kSources>& streams, int64_t col,
                            int64_t further = 0) {
  const Stream& a = streams[0];
  const Stream& b = streams[std::min<size_t>(1, kSources - 1)];
  const Stream& c = streams[kSources - 1];
  return function(d, hn::LoadU(d, a.data + (col & a.mask) + further),
                  hn::LoadU(d, b.data + (col & b.mask) + further),
                  hn::LoadU(d, c.data + (col & c.mask) + further));
}

template <size_t kSources, class D, class F>
HWY_INLINE void MapRows(D d, const Operands& operands, const F function, int64_t rows, int64_t cols) {
  constexpr int64_t kStep = kLanesOf<D>;
  float spread[kSources][kInterleaved * kStep];
  for (int64_t row = 0; row < rows; ++row) {
    std::array<Stream, kSources> streams;
    OMLITE_UNROLL for (size_t index = 0; index < kSources; ++index) {
      const Tile& source = operands.tiles[index + 1];
      streams[index] = {Row(source, row), -1};
      if (source.col_stride == 0) {
        const auto value = hn::Set(d, *streams[index].data);
        OMLITE_UNROLL for (int v = 0; v < kInterleaved; ++v)
            hn::StoreU(value, d, spread[index] + (v * kStep));
        streams[index] = {spread[index], 0};
      }
    }
    float* to = Row(operands.tiles[0], row);
    // The overlapping last vector is computed first, since dst may be a source.
    const auto last = Apply(d, function, streams, cols - kStep);
    int64_t col = 0;
    // Several vectors at a time: a function's chain of dependent steps is longer than a CPU looks ahead.
    for (; kStep > 1 && col + (kInterleaved * kStep) < cols; col += kInterleaved * kStep) {
      hn::Vec<D> results[kInterleaved];
      OMLITE_UNROLL for (int v = 0; v < kInterleaved; ++v) results[v] =
          Apply(d, function, streams, col, v * kStep);
      OMLITE_UNROLL for (int v = 0; v < kInterleaved; ++v) hn::StoreU(results[v], d, to + col + (v * kStep));
    }
    for (; col < cols - kStep; col += kStep) hn::StoreU(Apply(d, function, streams, col), d, to + col);
    hn::StoreU(last, d, to + cols - kStep);
  }
}

/// Rows that do not fill a vector.
template <size_t kSources, class F>
HWY_INLINE void MapShortRows(const Operands& operands, const F function, int64_t rows, int64_t cols) {
  const Partial lanes(cols);
  const Tile dst = operands.tiles[0];
  std::array<Tile, kSources> sources;
  std::copy_n(operands.tiles.begin() + 1, kSources, sources.begin());
  for (int64_t row = 0; row < rows; ++row) {
    const auto load = [&](const Tile& source) HWY_ATTR {
      return source.col_stride == 0 ? hn::Set(Wide(), *Row(source, row)) : lanes.Load(Row(source, row));
    };
    lanes.Store(function(Wide(), load(sources[0]), load(sources[kSources / 2]), load(sources[kSources - 1])),
                Row(dst, row));
  }
}

template <size_t kSources, class F>
HWY_INLINE void MapWith(const Operands& operands, const F& function) {
  int64_t rows = operands.tiles[0].rows;
  int64_t cols = operands.tiles[0].cols;
  bool one_run = true;
  for (size_t index = 0; index <= kSources; ++index) {
    one_run = one_run && operands.tiles[index].row_stride == cols * operands.tiles[index].col_stride;
  }
  if (one_run) cols *= std::exchange(rows, 1);
  if (kLanes > 1 && cols <= kLanes) return MapShortRows<kSources>(operands, function, rows, cols);
  MapRows<kSources>(Wide(), operands, function, rows, cols);
}

template <size_t kSources, class F>
void Map(const Operands& operands) {
  MapWith<kSources>(operands, F());
}

void ClampTile(const Operands& operands) {
  MapWith<1>(operands, Bounded{FloatArgument(operands, 0), FloatArgument(operands, 1)});
}

/// A source's elements in one row. It goes by value: a store of a byte could otherwise change it, for all the
/// compiler knows.
template <class D>
struct SourceRow {
  HWY_INLINE SourceRow(const Tile& tile, int64_t row)
      : data(reinterpret_cast<const hn::TFromD<D>*>(tile.data) + (row * tile.row_stride)),
        repeats(tile.col_stride == 0) {}
  HWY_INLINE hn::Vec<D> At(int64_t col) const {
    return repeats ? hn::Set(D(), *data) : hn::LoadU(D(), data + col);
  }

  const hn::TFromD<D>* data;
  bool repeats;
};

template <isa::Comparison kTest, class D>
HWY_INLINE void CompareRows(D d, const Tile dst, const Tile a, const Tile b) {
  const hn::Rebind<int32_t, D> words;
  const hn::Rebind<uint8_t, D> bytes;
  const int64_t last = dst.cols - kLanesOf<D>;
  for (int64_t row = 0; row < dst.rows; ++row) {
    const SourceRow<D> left(a, row);
    const SourceRow<D> right(b, row);
    auto* to = reinterpret_cast<uint8_t*>(dst.data) + (row * dst.row_stride);
    for (int64_t next = 0; next < dst.cols; next += kLanesOf<D>) {
      const int64_t col = std::min(next, last);
      const auto x = left.At(col);
      const auto y = right.At(col);
      const auto holds = kTest == isa::Comparison::kEqual  ? hn::Eq(x, y)
                         : kTest == isa::Comparison::kLess ? hn::Lt(x, y)
                                                           : hn::Le(x, y);
      hn::StoreU(hn::DemoteTo(bytes, hn::Neg(hn::BitCast(words, hn::VecFromMask(d, holds)))), bytes,
                 to + col);
    }
  }
}

template <isa::Comparison kTest>
void CompareWith(const Operands& operands) {
  const auto& tiles = operands.tiles;
  if (tiles[0].cols < kLanes) return CompareRows<kTest>(Single(), tiles[0], tiles[1], tiles[2]);
  CompareRows<kTest>(Wide(), tiles[0], tiles[1], tiles[2]);
}

void CompareTiles(const Operands& operands) {
  using enum isa::Comparison;
  constexpr int64_t kLongRow = 512;
  if (operands.tiles[0].cols >= kLongRow) return CompareLongRows(operands);
  const auto test = static_cast<isa::Comparison>(operands.arguments[0]);
  if (test == kEqual) return CompareWith<kEqual>(operands);
  test == kLess ? CompareWith<kLess>(operands) : CompareWith<kLessOrEqual>(operands);
}

/// Where the last vector overlaps, choosing again gives the same, even if dst is a source.
template <class D>
HWY_INLINE void SelectRows(D d, const Tile dst, const Tile mask, const Tile a, const Tile b) {
  const hn::Rebind<int32_t, D> words;
  const int64_t last = dst.cols - kLanesOf<D>;
  for (int64_t row = 0; row < dst.rows; ++row) {
    const SourceRow<hn::Rebind<uint8_t, D>> flags(mask, row);
    const SourceRow<D> if_set(a, row);
    const SourceRow<D> if_clear(b, row);
    float* to = Row(dst, row);
    for (int64_t next = 0; next < dst.cols; next += kLanesOf<D>) {
      const int64_t col = std::min(next, last);
      const auto is_clear = hn::RebindMask(d, hn::Eq(hn::PromoteTo(words, flags.At(col)), hn::Zero(words)));
      hn::StoreU(hn::IfThenElse(is_clear, if_clear.At(col), if_set.At(col)), d, to + col);
    }
  }
}

void SelectTiles(const Operands& operands) {
  const auto& tiles = operands.tiles;
  if (tiles[0].cols < kLanes) return SelectRows(Single(), tiles[0], tiles[1], tiles[2], tiles[3]);
  SelectRows(Wide(), tiles[0], tiles[1], tiles[2], tiles[3]);
}

}  // namespace

void InstallElementwise(Target& target) {
  using enum isa::Opcode;
  Install(target, kTAdd, Map<2, Plus>);
  Install(target, kTSub, Map<2, Minus>);
  Install(target, kTMul, Map<2, Times>);
  Install(target, kTDiv, Map<2, Over>);
  Install(target, kTMin, Map<2, Smaller>);
  Install(target, kTMax, Map<2, Larger>);
  Install(target, kTPRelu, Map<2, PRelu>);
  Install(target, kTAbs, Map<1, Magnitude>);
  Install(target, kTNeg, Map<1, Negative>);
  Install(target, kTRelu, Map<1, Relu>);
  Install(target, kTExp, Map<1, Exponential>);
  Install(target, kTLog, Map<1, Logarithm>);
  Install(target, kTSqrt, Map<1, SquareRoot>);
  Install(target, kTRecip, Map<1, Reciprocal>);
  Install(target, kTFma, Map<3, Fma>);
  Install(target, kTErf, Map<1, Erf>);
  Install(target, kTTanh, Map<1, Tanh>);
  Install(target, kTSigmoid, Map<1, Logistic>);
  Install(target, kTSilu, Map<1, Swish>);
  Install(target, kTGelu, Map<1, Gelu>);
  Install(target, kTClamp, ClampTile);
  Install(target, kTCmp, CompareTiles);
  Install(target, kTSel, SelectTiles);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
