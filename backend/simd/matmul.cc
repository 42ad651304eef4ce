// The Cube: products of row-major or windowed left matrices with right matrices in panels.

#include "omlite/backend/simd/config.h"
#include "omlite/backend/simd/panel_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/matmul.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/arithmetic-inl.h"
#include "omlite/backend/simd/left-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

constexpr int kPanelVectors = isa::kPanelWidth / kLanes;
// The register tile: 12 sums on AVX2, and 24 where there are 32 registers.
constexpr int kTileRows = kLanes == 1 ? 2 : 6;
constexpr int kTileVectors = kLanes == 16 ? 4 : kPanelVectors;
/// For a single row, which needs this many sums to hide the multiplier's latency.
constexpr int kRowVectors = std::max(8, kPanelVectors);
constexpr int64_t kPassRuns = 32;

/// A part of the product's depth. Each row of a is `runs` runs of `run_length` contiguous floats.
template <class Kind>
struct Pass {
  const float* const* starts;  ///< [run][row]
  int64_t table_rows;
  int64_t rows;
  int64_t runs;
  int64_t run_length;
  const typename Kind::Weight* b;
  int64_t panel_stride;
  float* c;
  int64_t c_stride;
  const float* bias;    ///< May be null.
  const float* addend;  ///< May be null.
  int64_t addend_stride;
  bool clamps;
  float low, high;
  /// Memory that the next columns will want, which is fetched a little for every two steps of the depth.
  uintptr_t ahead;
  uintptr_t ahead_step;
};

template <class Kind, int kRows, int kVectors>
HWY_INLINE void Step(Vector (&sums)[kRows][kVectors], const float* const (&a)[kRows], int64_t k,
                     const typename Kind::Weight* b, int64_t panel_stride) {
  const Wide d;
  Vector weights[kVectors];
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
    weights[v] = Kind::Load(b + (v / kPanelVectors * panel_stride) + (v % kPanelVectors * kLanes));
  }
  OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
    const Vector value = hn::Set(d, a[r][k]);
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = Kind::MulAdd(value, weights[v], sums[r][v]);
  }
}

/// Rows [row, end) of kVectors vectors of columns, kRows at a time. Returns where the fetching ahead got to.
template <int kRows, int kVectors, class Kind>
HWY_NOINLINE uintptr_t MultiplyTiles(const Pass<Kind>& pass, int64_t row, int64_t end, uintptr_t ahead) {
  const Wide d;
  for (; row < end; row += kRows) {
    Vector sums[kRows][kVectors];
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vector bias = pass.bias != nullptr ? hn::LoadU(d, pass.bias + (v * kLanes)) : hn::Zero(d);
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] = bias;
    }

    const auto* b = pass.b;
    const int64_t length = pass.run_length;
    for (int64_t run = 0; run < pass.runs; ++run) {
      const float* a[kRows];
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) a[r] = pass.starts[(run * pass.table_rows) + row + r];
      int64_t k = 0;
      for (; k + 2 <= length; k += 2, b += 2 * isa::kPanelWidth) {
        __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);  // NOLINT(performance-no-int-to-ptr)
        ahead += pass.ahead_step;
        Step<Kind>(sums, a, k >> (Kind::kRowsPerStep - 1), b, pass.panel_stride);
        if constexpr (Kind::kRowsPerStep == 1)
          Step<Kind>(sums, a, k + 1, b + isa::kPanelWidth, pass.panel_stride);
      }
      if (k < length) {
        Step<typename Kind::Last>(sums, a, k >> (Kind::kRowsPerStep - 1), b, pass.panel_stride);
        b += isa::kPanelWidth;
      }
    }

    if (const float* addend = pass.addend; addend != nullptr) {
      addend += row * pass.addend_stride;
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
        OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
            Kind::Add(sums[r][v], hn::LoadU(d, addend + (r * pass.addend_stride) + (v * kLanes)));
      }
    }
    if (Kind::kClamps && pass.clamps) {
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
        OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] =
            Clamp(d, sums[r][v], pass.low, pass.high);
      }
    }
    const int64_t c_stride = pass.c_stride;
    float* c = pass.c + (row * c_stride);
    OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
      OMLITE_UNROLL for (int v = 0; v < kVectors; ++v)
          hn::StoreU(sums[r][v], d, c + (r * c_stride) + (v * kLanes));
    }
  }
  return ahead;
}

template <int kVectors, int kRows = kTileRows, class Kind>
HWY_INLINE uintptr_t MultiplyTilesOf(int64_t tile_rows, const Pass<Kind>& pass, int64_t row, int64_t end,
                                     uintptr_t ahead) {
  if constexpr (kRows > 1) {
    if (tile_rows < kRows) return MultiplyTilesOf<kVectors, kRows - 1>(tile_rows, pass, row, end, ahead);
  }
  return MultiplyTiles<kRows, kVectors>(pass, row, end, ahead);
}

/// Rows cut into tiles of nearly equal height, since a tile of one or two rows runs far below peak.
struct RowCut {
  explicit RowCut(int64_t rows)
      : tiles(CeilDiv(rows, kTileRows)),
        short_rows(rows / tiles),
        tall_end(rows % tiles * (short_rows + 1)) {}

  int64_t tiles, short_rows, tall_end;
};

template <int kVectors, class Kind>
void MultiplyColumns(const Pass<Kind>& pass, const RowCut& cut) {
  uintptr_t ahead = pass.ahead;
  if (cut.tall_end > 0) ahead = MultiplyTilesOf<kVectors>(cut.short_rows + 1, pass, 0, cut.tall_end, ahead);
  MultiplyTilesOf<kVectors>(cut.short_rows, pass, cut.tall_end, pass.rows, ahead);
}

/// Columns that end inside the last of kVectors vectors, through a tile on the stack.
template <int kVectors, class Kind>
void MultiplyNarrow(const Pass<Kind>& whole, int64_t cols) {
  constexpr int64_t kRows = 96;
  constexpr int64_t kCols = kVectors * kLanes;
  float bias[kCols] = {};
  float tile[kRows][kCols];
  Pass<Kind> pass = whole;
  pass.c = tile[0];
  pass.c_stride = pass.addend_stride = kCols;
  if (whole.bias != nullptr) CopyFloats(bias, whole.bias, cols);
  pass.bias = bias;
  pass.addend = whole.addend != nullptr ? tile[0] : nullptr;
  for (int64_t first = 0; first < whole.rows; first += kRows) {
    pass.starts = whole.starts + first;
    pass.rows = std::min(kRows, whole.rows - first);
    for (int64_t row = 0; whole.addend != nullptr && row < pass.rows; ++row) {
      hn::StoreU(hn::Zero(Wide()), Wide(), tile[row] + kCols - kLanes);
      CopyFloats(tile[row], whole.addend + ((first + row) * whole.addend_stride), cols);
    }
    MultiplyColumns<kVectors>(pass, RowCut(pass.rows));
    for (int64_t row = 0; row < pass.rows; ++row)
      CopyFloats(whole.c + ((first + row) * whole.c_stride), tile[row], cols);
  }
}

/// Multiplies as many of `cols` columns as one register tile takes, and returns how many that is. Wider tiles
/// come first, so each starts at a panel or lies within one.
template <class Kind>
int64_t MultiplyStrip(const Pass<Kind>& pass, const RowCut& cut, int64_t cols) {
  if (pass.rows == 1 && cols >= kRowVectors * kLanes) {
    MultiplyTiles<1, kRowVectors>(pass, 0, 1, pass.ahead);
    return kRowVectors * kLanes;
  }
  if (cols >= kTileVectors * kLanes) {
    MultiplyColumns<kTileVectors>(pass, cut);
    return kTileVectors * kLanes;
  }
  if (cols > kLanes) {
    cols >= 2 * kLanes ? MultiplyColumns<2>(pass, cut) : MultiplyNarrow<2>(pass, cols);
    return std::min(cols, 2 * kLanes);
  }
  cols == kLanes ? MultiplyColumns<1>(pass, cut) : MultiplyNarrow<1>(pass, cols);
  return cols;
}

/// `next_b` is where the following pass starts in b.
template <class Kind>
void MultiplyPass(const Pass<Kind>& first, int64_t cols, const typename Kind::Weight* next_b) {
  const RowCut cut(first.rows);
  Pass<Kind> pass = first;
  pass.ahead_step = std::min<int64_t>(64, CeilDiv(2 * isa::kPanelWidth * sizeof(*first.b), cut.tiles));
  for (int64_t col = 0; col < cols;) {
    pass.b = first.b + (col / isa::kPanelWidth * first.panel_stride) + (col % isa::kPanelWidth);
    pass.c = first.c + col;
    if (first.bias != nullptr) pass.bias = first.bias + col;
    if (first.addend != nullptr) pass.addend = first.addend + col;
    constexpr int64_t kTilePanels = kTileVectors / kPanelVectors;
    const bool more = col + (kTileVectors * kLanes) < cols;
    pass.ahead = reinterpret_cast<uintptr_t>(more ? pass.b + (kTilePanels * first.panel_stride) : next_b);
    col += MultiplyStrip(pass, cut, cols - col);
  }
}

/// The order of each sum does not depend on the rows or columns, so results do not change with the cut into
/// tiles.
template <class Kind, class Left, class RunPass = decltype(&MultiplyPass<Kind>)>
void Multiply(const Operands& operands, Left& left, size_t bounds,
              const RunPass& run_pass = MultiplyPass<Kind>) {
  const Tile& dst = operands.tiles[0];
  const Tile& b = operands.tiles[2];
  const Tile& addend = operands.tiles[4];
  const int64_t length = left.length();
  const int64_t taps = length == 0 ? 1 : left.taps();
  const int64_t run_length = length <= kPassDepth ? length : CeilDiv(length, CeilDiv(length, kPassDepth));
  const int64_t most_runs =
      run_length < length ? 1 : std::min(kPassRuns, kPassDepth / std::max<int64_t>(length, 1));
  const int64_t runs = CeilDiv(taps, CeilDiv(taps, most_runs));
  const int64_t most_rows = std::min(kTablePointers / runs, left.MostRows(runs)) / kTileRows * kTileRows;
  const int64_t table_rows = RoundUp(CeilDiv(dst.rows, CeilDiv(dst.rows, most_rows)), kTileRows);

  const float* starts[kTablePointers];
  Pass<Kind> pass{.starts = starts,
                  .table_rows = table_rows,
                  .panel_stride = b.col_stride,
                  .c_stride = dst.row_stride,
                  .low = Kind::kClamps ? FloatArgument(operands, bounds) : 0,
                  .high = Kind::kClamps ? FloatArgument(operands, bounds + 1) : 0};
  for (int64_t row = 0; row < dst.rows; row += table_rows) {
    pass.rows = std::min(table_rows, dst.rows - row);
    pass.b = reinterpret_cast<const typename Kind::Weight*>(b.data);
    pass.c = Row(dst, row);
    pass.bias = Row(operands.tiles[3], 0);
    pass.addend = addend.data != nullptr ? Row(addend, row) : nullptr;
    pass.addend_stride = addend.row_stride;
    for (int64_t tap = 0, skipped = 0; tap < taps;) {
      pass.runs = length == 0 ? 0 : std::min(runs, taps - tap);
      pass.run_length = std::min(run_length, length - skipped);
      for (int64_t run = 0; run < pass.runs; ++run)
        left.FindStarts(starts + (run * table_rows), row, pass.rows, tap + run, skipped, run == 0);
      skipped += run_length;
      if (skipped >= length) {
        skipped = 0;
        tap += runs;
      }
      const bool last = tap >= taps;
      const auto* next_b = pass.b + (pass.runs * pass.run_length * isa::kPanelWidth);
      pass.clamps = last && (pass.low != -kInfinity || pass.high != kInfinity);
      // After the last pass, the likeliest weights to come are those that follow these.
      run_pass(pass, dst.cols, last ? next_b + ((dst.cols - 1) / isa::kPanelWidth * b.col_stride) : next_b);
      pass.b = next_b;
      pass.bias = nullptr;
      pass.addend = pass.c;
      pass.addend_stride = pass.c_stride;
    }
  }
}

void MatMul(const Operands& operands) {
  PlainRows left{operands.tiles[1]};
  Multiply<Floats>(operands, left, 0);
}

template <class Kind>
void MatMulWindow(const Operands& operands) {
  WindowRows left(operands.tiles[1], isa::WindowArguments::From(operands.arguments.data()));
  Multiply<Kind>(operands, left, isa::WindowArguments::kCount);
}

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
/// A pass whose runs are still pairs: joins those of a few rows at a time as bytes, less `offset`.
void MultiplyAsBytes(const Pass<Quads>& pairs, int64_t cols, const Quads::Weight* next_b, int16_t offset) {
  constexpr int64_t kMostRows = 16 * kTileRows;
  constexpr int64_t kQuads = 4 * kTileRows * kPassDepth / 2;
  const int64_t depth = pairs.runs * pairs.run_length;
  const int64_t row_quads = std::max<int64_t>(CeilDiv(depth, 2), 1);
  const int64_t rows = std::min(kMostRows, kQuads / row_quads / kTileRows * kTileRows);
  float quads[kQuads];
  const float* starts[kMostRows];
  Pass<Quads> pass = pairs;
  pass.starts = starts;
  pass.runs = 1;
  pass.run_length = depth;
  for (int64_t first = 0; first < pairs.rows; first += rows) {
    pass.rows = std::min(rows, pairs.rows - first);
    pass.c = pairs.c + (first * pairs.c_stride);
    if (pairs.addend != nullptr) pass.addend = pairs.addend + (first * pairs.addend_stride);
    for (int64_t row = 0; row < pass.rows; ++row) {
      float* to = quads + (row * row_quads);
      starts[row] = to;
      to[row_quads - 1] = 0;  // half of it may have no pair
      for (int64_t run = 0; run < pairs.runs; ++run) {
        NarrowToBytes(reinterpret_cast<Quads::Byte*>(to) + (2 * run * pairs.run_length),
                      reinterpret_cast<const int16_t*>(pairs.starts[(run * pairs.table_rows) + first + row]),
                      2 * pairs.run_length, offset);
      }
    }
    MultiplyPass(pass, cols, first + rows < pairs.rows ? pairs.b : next_b);
  }
}

/// The operands for `cols` of the columns, from one that starts a panel.
Operands SomeColumns(Operands operands, int64_t first, int64_t cols) {
  auto& [dst, a, b, bias, addend, unused] = operands.tiles;
  b.data += first / isa::kPanelWidth * b.col_stride * sizeof(Quads::Weight);
  dst.cols = cols;
  for (Tile* sums : {&dst, &bias, &addend}) {
    if (sums->data != nullptr) sums->data += first * sizeof(float);
  }
  return operands;
}

/// Makes the bias `sums`, which gains what taking `offset` from all of a loses: offset times b's columns.
HWY_NOINLINE void MoveOffsetToBias(Operands& operands, int16_t offset, float* sums) {
  Operands one_row = operands;
  one_row.tiles[0].data = reinterpret_cast<std::byte*>(sums);
  one_row.tiles[0].rows = 1;
  one_row.tiles[4].data = nullptr;
  UniformRow offsets(std::bit_cast<float>(std::array{offset, offset}), operands.tiles[2].rows);
  Multiply<Pairs>(one_row, offsets, 0);
  operands.tiles[3].data = one_row.tiles[0].data;
}

/// tmatmul_pairs by dot products, if a's values span no more than a byte's, as those of a quantized tensor
/// do.
void MatMulQuads(const Operands& operands) {
  constexpr int64_t kMostCols = 512;
  const Tile& dst = operands.tiles[0];
  // Fewer rows do not pay for the extra one.
  const auto offset = dst.rows >= 2 * kTileRows ? FindByteOffset(operands.tiles[1]) : std::nullopt;
  if (!offset) return MatMulWindow<Pairs>(operands);
  for (int64_t first = 0; first < dst.cols; first += kMostCols) {
    Operands part = SomeColumns(operands, first, std::min(kMostCols, dst.cols - first));
    float bias[kMostCols];
    if (*offset != 0) MoveOffsetToBias(part, *offset, bias);
    WindowRows left(part.tiles[1], isa::WindowArguments::From(part.arguments.data()));
    Multiply<Quads>(part, left, 0, [&](const Pass<Quads>& pass, int64_t cols, const Quads::Weight* next_b) {
      MultiplyAsBytes(pass, cols, next_b, *offset);
    });
  }
}
#endif

double SaturateFma(int64_t rounds) {
  constexpr int kChains = kLanes == 8 ? 12 : 24;
  const Wide d;
  volatile float opaque = 0.5F;  // keeps the compiler from knowing, or discarding, the values
  const Vector factor = hn::Set(d, opaque);
  Vector chains[kChains];
  OMLITE_UNROLL for (Vector& chain : chains) chain = hn::Set(d, opaque);
  for (int64_t round = 0; round < rounds; ++round) {
    OMLITE_UNROLL for (Vector& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
  OMLITE_UNROLL for (const Vector& chain : chains) opaque = hn::GetLane(hn::SumOfLanes(d, chain));
  return 2.0 * kChains * kLanes * static_cast<double>(rounds);
}

}  // namespace

void MultiplyPanels(const PanelProduct& product) {
  const float* starts[PanelProduct::kMostRows];
  for (int64_t row = 0; row < product.rows; ++row) starts[row] = product.a + (row * product.a_stride);
  const RowCut cut(product.rows);
  const auto fetches = static_cast<uint32_t>(cut.tiles * std::max<int64_t>(product.depth / 2, 1));
  Pass<Floats> pass{
      .starts = starts,
      .rows = product.rows,
      .runs = 1,
      .run_length = product.depth,
      .panel_stride = product.panel_stride,
      .c_stride = product.c_stride,
      .addend_stride = product.c_stride,
      .ahead = product.ahead,
      .ahead_step = std::min(64U, (static_cast<uint32_t>(product.ahead_bytes) + fetches - 1) / fetches)};
  for (int64_t col = 0; col < product.cols;) {
    pass.b = product.b + (col / isa::kPanelWidth * product.panel_stride) + (col % isa::kPanelWidth);
    pass.c = product.c + col;
    pass.addend = product.accumulates ? pass.c : nullptr;
    col += MultiplyStrip(pass, cut, product.cols - col);
  }
}

void InstallMatMul(Target& target) {
  Install(target, isa::Opcode::kTMatMul, MatMul);
  Install(target, isa::Opcode::kTMatMulWindow, MatMulWindow<Floats>);
  Install(target, isa::Opcode::kTMatMulPairs, MatMulWindow<Pairs>);
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
  if (Quads::RunsHere()) Install(target, isa::Opcode::kTMatMulPairs, MatMulQuads);
#endif
  target.saturate_fma = SaturateFma;
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
