#include "omlite/backend/aicpu/blocked_product.h"

#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/lanes.h"

namespace omlite::aicpu {
namespace {

// A block's sums fill 12 of AVX2's 16 registers. A panel of the right factor stays in the first cache, and a
// band of the left one in the second.
constexpr int64_t kBlockRows = 6;
constexpr int64_t kPanelDepth = kRunLength;
constexpr int64_t kBandRows = 32 * kBlockRows;
template <typename T>
constexpr int64_t kBlockColumns = 64 / sizeof(T);

template <typename T>
struct ProductBlock {
  std::array<const T*, kBlockRows> a;
  std::array<T*, kBlockRows> sums;
  const T* panel;  ///< [depth, kBlockColumns].
  int64_t depth;
};

template <typename T>
void AddBlock(const ProductBlock<T>* block) {
  constexpr int64_t kColumns = kBlockColumns<T>;
  T sums[kBlockRows][kColumns];
#pragma GCC unroll 6
  for (int64_t row = 0; row < kBlockRows; ++row) {
    __builtin_prefetch(block->sums[row]);
    __builtin_prefetch(block->sums[row] + kColumns - 1);
    const T factor = block->a[row][0];
#pragma GCC unroll 2
    for (int64_t i = 0; i < kColumns; ++i) sums[row][i] = factor * block->panel[i];
  }
  for (int64_t k = 1; k < block->depth; ++k) {
    const T* b = block->panel + (k * kColumns);
#pragma GCC unroll 6
    for (int64_t row = 0; row < kBlockRows; ++row) {
      const T factor = block->a[row][k];
#pragma GCC unroll 2
      for (int64_t i = 0; i < kColumns; ++i) {
        if constexpr (std::is_integral_v<T>) {
          sums[row][i] += factor * b[i];
        } else {
          sums[row][i] = __builtin_fma(factor, b[i], sums[row][i]);
        }
      }
    }
  }
#pragma GCC unroll 6
  for (int64_t row = 0; row < kBlockRows; ++row) {
    T* to = block->sums[row];
#pragma GCC unroll 2
    for (int64_t i = 0; i < kColumns; ++i) to[i] += sums[row][i];
  }
}

template <typename T>
T DotProduct(const T* a, const T* b, int64_t count) {
  constexpr int64_t kParts = 128 / sizeof(T);
  T sum = 0;
  int64_t done = 0;
  if (count >= kParts) {
    T parts[kParts];
    for (int64_t i = 0; i < kParts; ++i) parts[i] = a[i] * b[i];
    for (done = kParts; done + kParts <= count; done += kParts) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < kParts; ++i) parts[i] += a[done + i] * b[done + i];
    }
    for (const T part : parts) sum += part;
  }
  for (; done < count; ++done) sum += a[done] * b[done];
  return sum;
}

/// T is double, or the unsigned type of the result's size, in which sums wrap as they would when stored.
template <typename T>
class BlockMultiplier {
 public:
  BlockMultiplier(const Call& call, const MatrixProduct& product, int64_t zero_point)
      : a_(call.inputs[0]),
        b_(call.inputs[1]),
        y_(ElementsOf<T>(call.outputs[0]) + product.y_offset),
        product_(product),
        zero_point_(zero_point) {}

  void Multiply() {
    if (product_.columns == 1 && zero_point_ == 0 && HoldsT(a_) && HoldsT(b_)) {
      for (int64_t row = 0; row < product_.rows; ++row) {
        y_[row] = Vectorized<DotProduct<T>>(ElementsOf<T>(a_) + product_.a_offset + (row * product_.depth),
                                            ElementsOf<T>(b_) + product_.b_offset, product_.depth);
      }
      return;
    }
    std::fill_n(y_, product_.rows * product_.columns, 0);
    for (int64_t top = 0; top < product_.rows; top += kBandRows) {
      ForEachRun(product_.depth, [&](int64_t k, int64_t depth) {
        for (int64_t left = 0; left < product_.columns; left += kColumns) {
          const int64_t width = std::min(kColumns, product_.columns - left);
          if (width < kColumns) std::fill_n(panel_.begin(), depth * kColumns, 0);
          for (int64_t i = 0; i < depth; ++i)
            Fetch(b_, product_.b_offset + ((k + i) * product_.columns) + left, width, 0,
                  &panel_[i * kColumns]);
          for (int64_t row = top; row < std::min(top + kBandRows, product_.rows); row += kBlockRows)
            AddRows(row, {k, depth}, {left, width});
        }
      });
    }
  }

 private:
  static constexpr int64_t kColumns = kBlockColumns<T>;

  static bool HoldsT(const TensorView& x) { return SizeOf(x.dtype) == sizeof(T); }

  static void Fetch(const TensorView& x, int64_t offset, int64_t count, int64_t zero_point, T* to) {
    if (count == kColumns && zero_point == 0 && HoldsT(x)) {
      std::memcpy(to, ElementsOf<T>(x) + offset, kColumns * sizeof(T));
      return;
    }
    Run<Wrapping<T>> values;
    Load(x, {offset, count}, values.data());
    ForEachLane(count, [&](int64_t i) { to[i] = static_cast<T>(values[i] - zero_point); });
  }

  /// A block that passes an edge of the result is summed on the stack.
  void AddRows(int64_t top, const Stretch& depth, const Stretch& columns) {
    const int64_t rows = std::min(kBlockRows, product_.rows - top);
    const bool whole = rows == kBlockRows && columns.count == kColumns;
    const bool in_place = zero_point_ == 0 && HoldsT(a_);
    const auto result = [&](int64_t row) { return y_ + ((top + row) * product_.columns) + columns.offset; };
    ProductBlock<T> block{{}, {}, panel_.data(), depth.count};
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t offset = product_.a_offset + ((top + row) * product_.depth) + depth.offset;
      if (!in_place) Fetch(a_, offset, depth.count, zero_point_, converted_[row].data());
      block.a[row] = in_place ? ElementsOf<T>(a_) + offset : converted_[row].data();
      block.sums[row] = result(row);
    }
    if (whole) return Vectorized<AddBlock<T>>(&block);
    T edge[kBlockRows][kColumns] = {};
    for (int64_t row = 0; row < kBlockRows; ++row) {
      if (row < rows) std::copy_n(result(row), columns.count, edge[row]);
      block.a[row] = block.a[std::min(row, rows - 1)];
      block.sums[row] = edge[row];
    }
    Vectorized<AddBlock<T>>(&block);
    for (int64_t row = 0; row < rows; ++row) std::copy_n(edge[row], columns.count, result(row));
  }

  const TensorView& a_;
  const TensorView& b_;
  T* y_;
  MatrixProduct product_;
  int64_t zero_point_;
  alignas(64) std::array<T, kPanelDepth * kColumns> panel_;
  std::array<Run<T>, kBlockRows> converted_;
};

}  // namespace

bool SuitsBlocks(const Call& call) {
  const DataType type = call.outputs[0].dtype;
  if (IsInteger(type)) return SizeOf(type) >= 4;
  return type == DataType::kF64 && call.inputs[0].dtype == type && call.inputs[1].dtype == type;
}

void MultiplyInBlocks(const Call& call, const MatrixProduct& product, int64_t zero_point) {
  const DataType type = call.outputs[0].dtype;
  if (type == DataType::kF64) return BlockMultiplier<double>(call, product, zero_point).Multiply();
  if (SizeOf(type) == 4) return BlockMultiplier<uint32_t>(call, product, zero_point).Multiply();
  BlockMultiplier<uint64_t>(call, product, zero_point).Multiply();
}

}  // namespace omlite::aicpu
