// tmatmul_bytes and tpack_bytes. A pass copies its part of the windows, as the bytes that the CPU multiplies.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/byte_product.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/register_tiles-inl.h"
#include "omlite/backend/simd/types-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

/// Columns from `first` on of the image's windows, with `padding` in each byte outside it. In unfold.cc.
void Unfold(const Tile& dst, const Tile& image, const isa::WindowArguments& window, int64_t first,
            uint8_t padding);

namespace {

using isa::kQuadBytes;

constexpr int64_t kMostRows = 192;
constexpr int64_t kMostCols = 1024;
constexpr int64_t kHeldElements = 12288;

/// The left operand of one pass. It holds a's bytes as `Kind` takes them, which may move each by 128.
template <class Kind>
class HeldRows {
 public:
  static constexpr int64_t kSteps = std::is_same_v<Kind, SplitQuads> ? 2 : 1;  ///< For each quad.

  explicit HeldRows(const Operands& operands)
      : image_(operands.tiles[1]),
        window_(isa::WindowArguments::From(operands.arguments.data())),
        zero_(static_cast<uint8_t>(operands.arguments[isa::WindowArguments::kCount])),
        flip_((image_.dtype == DataType::kI8) == std::is_signed_v<typename Kind::Byte> ? 0 : 0x80) {}

  /// What a's zero point has become.
  int32_t zero() const { return static_cast<typename Kind::Byte>(zero_ ^ flip_); }
  const float* const* starts() const { return starts_; }

  void Fill(int64_t first_row, int64_t rows, int64_t first_quad, int64_t quads) {
    const int64_t depth = window_.kernel_h * window_.kernel_w * image_.cols;
    const int64_t bytes = std::min(quads * kQuadBytes, depth - (first_quad * kQuadBytes));
    const int64_t count = rows * quads;
    // Bytes past the depth count for nothing.
    for (int64_t row = 1; bytes % kQuadBytes != 0 && row <= rows; ++row)
      quads_[(row * quads) - 1] = zero_ * 0x01010101U;
    std::fill(quads_ + count, quads_ + RoundUp(count, kLanes), 0);
    isa::WindowArguments window = window_;
    window.first_pixel += first_row;
    Unfold({reinterpret_cast<std::byte*>(quads_), rows, bytes, quads * kQuadBytes, 1, image_.dtype,
            image_.layout},
           image_, window, first_quad * kQuadBytes, zero_);
    const Bits d;
    const auto flip = hn::Set(d, flip_ * 0x01010101U);
    const auto even = hn::Set(d, 0x00FF00FFU);
    for (int64_t at = 0; at < count && (kSteps == 2 || flip_ != 0); at += kLanes) {
      const auto four = hn::Xor(hn::Load(d, quads_ + at), flip);
      if constexpr (kSteps == 2) {
        hn::StoreInterleaved2(hn::And(four, even), hn::And(hn::ShiftRight<8>(four), even), d,
                              pairs_ + (2 * at));
      } else {
        hn::Store(four, d, quads_ + at);
      }
    }
    const auto* held = reinterpret_cast<const float*>(kSteps == 2 ? pairs_ : quads_);
    for (int64_t row = 0; row < rows; ++row) starts_[row] = held + (row * quads * kSteps);
  }

 private:
  alignas(64) uint32_t quads_[kHeldElements / kSteps];
  alignas(64) uint32_t pairs_[kSteps == 2 ? kHeldElements : 16];
  const float* starts_[kMostRows];
  const Tile& image_;
  isa::WindowArguments window_;
  uint8_t zero_;
  uint8_t flip_;
};

/// The bias of columns [first, first + cols), less `zero` times b's totals.
void StartSums(const Operands& operands, int64_t first, int64_t cols, int32_t zero, float* sums) {
  const Tile& b = operands.tiles[2];
  const float* bias = Row(operands.tiles[3], 0);
  for (int64_t col = first; col < first + cols; col += kLanes) {
    const float* totals =
        Row(b, b.rows - 1) + (col / isa::kPanelWidth * b.col_stride) + (col % isa::kPanelWidth);
    const auto moved =
        hn::Mul(hn::BitCast(Bits(), Whole::Load(totals)), hn::Set(Bits(), static_cast<uint32_t>(-zero)));
    const Partial lanes(std::min(kLanes, first + cols - col));
    Whole::Store(
        Pairs::Add(hn::BitCast(Wide(), moved), bias != nullptr ? lanes.Load(bias + col) : hn::Zero(Wide())),
        sums + (col - first));
  }
}

template <class Kind>
void MultiplyBytes(const Operands& operands) {
  constexpr int64_t kSteps = HeldRows<Kind>::kSteps;
  const auto& [dst, image, b, bias, addend, unused] = operands.tiles;
  const int64_t quads = b.rows - 1;
  const int64_t most_quads = quads == 0 ? 1 : CeilDiv(quads, CeilDiv(quads, kHeldElements / 48 / kSteps));
  const int64_t most_rows = std::min(kMostRows, kHeldElements / (most_quads * kSteps) / 24 * 24);
  const int64_t rows = CeilDiv(dst.rows, CeilDiv(dst.rows, most_rows));
  HeldRows<Kind> held(operands);
  float first_sums[kMostCols];
  for (int64_t col = 0; col < dst.cols; col += kMostCols) {
    const int64_t cols = std::min(kMostCols, dst.cols - col);
    StartSums(operands, col, cols, held.zero(), first_sums);
    for (int64_t row = 0; row < dst.rows; row += rows) {
      Pass pass{.starts = held.starts(),
                .rows = std::min(rows, dst.rows - row),
                .b = b.data + (col / isa::kPanelWidth * b.col_stride * kQuadBytes),
                .panel_bytes = b.col_stride * kQuadBytes,
                .c = Row(dst, row) + col,
                .c_stride = dst.row_stride,
                .bias = first_sums,
                .addend = addend.data != nullptr ? Row(addend, row) + col : nullptr,
                .addend_stride = addend.row_stride};
      for (int64_t quad = 0; quad == 0 || quad < quads; quad += most_quads, pass.Continue()) {
        const int64_t count = std::min(most_quads, quads - quad);
        const int64_t bytes = count * kQuadBytes * isa::kPanelWidth;
        held.Fill(row, pass.rows, quad, count);
        pass.run_length = count * kSteps;
        MultiplyPass<Kind>(pass, cols, NextPass(pass, cols, bytes, quad + count == quads));
        pass.b += bytes;
      }
    }
  }
}

/// One row of a panel, from `rows` rows and `cols` columns of src.
HWY_INLINE void JoinQuads(const Tile& src, const uint8_t* from, int64_t rows, int64_t cols, uint32_t* to) {
  if (rows == kQuadBytes && cols == isa::kPanelWidth && src.col_stride == 1) {
    OMLITE_UNROLL for (int64_t col = 0; col < isa::kPanelWidth; col += kLanes) {
      const auto row = [&](int index) HWY_ATTR {
        return hn::PromoteTo(Bits(),
                             hn::LoadU(hn::Rebind<uint8_t, Wide>(), from + (index * src.row_stride) + col));
      };
      hn::StoreU(hn::Or(hn::Or(row(0), hn::ShiftLeft<8>(row(1))),
                        hn::Or(hn::ShiftLeft<16>(row(2)), hn::ShiftLeft<24>(row(3)))),
                 Bits(), to + col);
    }
    return;
  }
  std::fill_n(to, isa::kPanelWidth, 0);
  for (int64_t col = 0; col < cols; ++col) {
    const uint8_t* column = from + (col * src.col_stride);
    if (rows == kQuadBytes && src.row_stride == 1) {
      std::memcpy(to + col, column, kQuadBytes);
      continue;
    }
    for (int64_t row = 0; row < rows; ++row) to[col] |= uint32_t{column[row * src.row_stride]} << (8 * row);
  }
}

void PackBytes(const Operands& operands) {
  const Tile dst = operands.tiles[0];
  const Tile src = operands.tiles[1];
  for (int64_t col = 0; col < dst.cols; col += isa::kPanelWidth) {
    auto* to = reinterpret_cast<uint32_t*>(dst.data) + (col / isa::kPanelWidth * dst.col_stride);
    Vector totals[kPanelVectors];
    OMLITE_UNROLL for (Vector& total : totals) total = hn::Zero(Wide());
    for (int64_t row = 0; row < src.rows; row += kQuadBytes, to += isa::kPanelWidth) {
      JoinQuads(src,
                reinterpret_cast<const uint8_t*>(src.data) + (row * src.row_stride) + (col * src.col_stride),
                std::min(kQuadBytes, src.rows - row), std::min(isa::kPanelWidth, dst.cols - col), to);
      const Vector ones = hn::BitCast(Wide(), hn::Set(Words(), 0x00010001));
      OMLITE_UNROLL for (int v = 0; v < kPanelVectors; ++v) {
        const auto* quads = reinterpret_cast<const std::byte*>(to + (v * kLanes));
        totals[v] = Pairs::MulAdd<0>(ones, SplitQuads::Load<0>(quads), totals[v]);
        totals[v] = Pairs::MulAdd<0>(ones, SplitQuads::Load<1>(quads), totals[v]);
      }
    }
    OMLITE_UNROLL for (int v = 0; v < kPanelVectors; ++v)
        hn::StoreU(hn::BitCast(Bits(), totals[v]), Bits(), to + (v * kLanes));
  }
}

}  // namespace

void InstallByteProduct(Target& target) {
  Install(target, isa::Opcode::kTPackBytes, PackBytes);
  Install(target, isa::Opcode::kTMatMulBytes, MultiplyBytes<SplitQuads>);
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == OMLITE_NEON
  if (Quads::RunsHere()) Install(target, isa::Opcode::kTMatMulBytes, MultiplyBytes<Quads>);
#endif
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
