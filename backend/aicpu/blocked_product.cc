#include "omlite/backend/aicpu/blocked_product.h"

#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/lanes.h"

namespace omlite::aicpu {
namespace {

// A block's sums fill 12 of AVX2's 16 registers. Several panels of the right factor are packed at once, so
// that rows of the left one, which may be far apart, are fetched once for all of them.
constexpr int64_t kBlockRows = 6;
constexpr int64_t kPanelDepth = 128;
constexpr int64_t kPanels = 4;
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
    for (int64_t k = 0; k < product_.depth; k += kPanelDepth) {
      const Stretch depth{k, std::min(kPanelDepth, product_.depth - k)};
      for (int64_t left = 0; left < product_.columns; left += kPanels * kColumns) {
        const Stretch columns{left, std::min(kPanels * kColumns, product_.columns - left)};
        Pack(depth, columns);
        for (int64_t top = 0; top < product_.rows; top += kBlockRows) AddRows(top, depth, columns);
      }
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

  void Pack(const Stretch& depth, const Stretch& columns) {
    for (int64_t k = 0; k < depth.count; ++k) {
      const int64_t offset = product_.b_offset + ((depth.offset + k) * product_.columns) + columns.offset;
      for (int64_t left = 0; left < columns.count; left += kColumns) {
        T* to = &panels_[left / kColumns][k * kColumns];
        const int64_t width = std::min(kColumns, columns.count - left);
        if (width < kColumns) std::fill_n(to, kColumns, 0);
        Fetch(b_, offset + left, width, 0, to);
      }
    }
  }

  void AddRows(int64_t top, const Stretch& depth, const Stretch& columns) {
    const int64_t rows = std::min(kBlockRows, product_.rows - top);
    const bool in_place = zero_point_ == 0 && HoldsT(a_);
    ProductBlock<T> block{.depth = depth.count};
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t offset = product_.a_offset + ((top + row) * product_.depth) + depth.offset;
      if (!in_place) Fetch(a_, offset, depth.count, zero_point_, converted_[row].data());
      block.a[row] = in_place ? ElementsOf<T>(a_) + offset : converted_[row].data();
    }
    for (int64_t row = rows; row < kBlockRows; ++row) block.a[row] = block.a[0];
    for (int64_t left = 0; left < columns.count; left += kColumns) {
      block.panel = panels_[left / kColumns].data();
      AddAt(block, y_ + (top * product_.columns) + columns.offset + left, rows,
            std::min(kColumns, columns.count - left));
    }
  }

  /// A block that passes an edge of the result is summed on the stack.
  void AddAt(ProductBlock<T>& block, T* corner, int64_t rows, int64_t width) const {
    const auto result = [&](int64_t row) { return corner + (row * product_.columns); };
    if (rows == kBlockRows && width == kColumns) {
      for (int64_t row = 0; row < kBlockRows; ++row) block.sums[row] = result(row);
      return Vectorized<AddBlock<T>>(&block);
    }
    T edge[kBlockRows][kColumns] = {};
    for (int64_t row = 0; row < kBlockRows; ++row) block.sums[row] = edge[row];
    Vectorized<AddBlock<T>>(&block);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < width; ++i) result(row)[i] += edge[row][i];
    }
  }

  const TensorView& a_;
  const TensorView& b_;
  T* y_;
  MatrixProduct product_;
  int64_t zero_point_;
  alignas(64) std::array<std::array<T, kPanelDepth * kColumns>, kPanels> panels_;
  std::array<std::array<T, kPanelDepth>, kBlockRows> converted_;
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
