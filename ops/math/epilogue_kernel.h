#pragma once

#include <optional>

#include "omlite/ops/builder/axes.h"
#include "omlite/ops/builder/cube_stage.h"
#include "omlite/ops/math/expression.h"
#include "omlite/ops/math/requantization.h"

namespace omlite::ops {

/// The epilogue of a MatMul or Conv, whose further inputs follow the two factors. Its front goes into the
/// instruction that makes the sums; the rest runs on the Vector unit while the tile is fresh.
class Epilogue {
 public:
  /// What the instruction can do besides adding a bias and ReLU.
  struct Abilities {
    bool addend = false;
    bool any_bounds = false;
    bool sums_bytes_in_f32 = false;
  };
  static Abilities OfCube(const Profile& profile);

  /// `view` is the shape [batch..., rows, cols] under which the kernel addresses its result; cols is the last
  /// axis.
  static Status Check(const Expression& expression, const Usage& use, const Dims& view);
  /// For the further inputs and the output.
  static bool Accepts(const Usage& use, const Dims& view, const Layout& layout);

  Epilogue(const Expression& expression, const Usage& use, Abilities abilities, int64_t zero_point = 0);

  /// Whether the instruction alone reads this input, each element just before it writes that of the result.
  bool IsAddend(size_t input) const;
  bool has_rest() const { return !rest_.steps.empty(); }

  /// Finds the further inputs in `k`, from number `first` on. Comes before the members below.
  void Bind(KernelBuilder& k, size_t first, const Dims& view);
  /// Changes the layouts that Bind found, as the kernel does those of its result.
  void Rearrange(const std::function<Layout(const Layout&)>& arranged);
  /// For weights in blocks; see Finishing.
  void TakeBlocks(const isa::BlockFormat& format, bool rounds_to_bytes) {
    bounds_.blocks = format;
    bounds_.rounds_to_bytes = rounds_to_bytes;
  }
  /// What the instruction that makes `sums` is to do. An addend of another type is first converted into them.
  Finishing Start(KernelBuilder& k, const Tile& sums, const Scalars& batch, const Range& rows,
                  const Range& cols) const;
  /// A whole tile of a depthwise convolution.
  void EmitDepthwise(KernelBuilder& k, const Tile& dst, const Tile& image, const Tile& weights,
                     const Scalars& batch, const WindowView& windows, const Range& cols) const;
  /// Finishes `sums` into `dst`, which may be the same tile. Both stand for that part of the result.
  void EmitRest(KernelBuilder& k, const Tile& dst, const Tile& sums, const Scalars& batch, const Range& rows,
                const Range& cols) const;

  /// Computes `dst`, which is that part of the result: Multiply, and then the rest.
  void EmitProduct(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b, const Scalars& batch,
                   const Range& rows, const Range& cols,
                   const std::optional<WindowView>& windows = std::nullopt) const;

 private:
  Tile PlaceForSums(KernelBuilder& k, const Tile& dst, const Scalars& batch, const Range& rows,
                    const Range& cols) const;
  bool IsDone(const Tile& dst, const Tile& sums) const {
    return !has_rest() && !requantization_ && dst.dtype == sums.dtype;
  }
  void EmitSteps(KernelBuilder& k, const Tile& dst, const Tile& sums, const Scalars& batch, const Range& rows,
                 const Range& cols) const;
  /// The inputs of the rest.
  Tiles RestInputs(const Tile& sums, const Scalars& batch, const Range& rows, const Range& cols) const;
  bool Take(const Expression::Step& step, size_t other, const Usage& use, Abilities abilities);

  // Numbers of the expression's inputs.
  std::optional<size_t> bias_;
  std::optional<size_t> addend_;
  Finishing bounds_;
  Expression rest_;
  Dims result_;
  DataType sum_type_;
  DataType product_type_;  ///< The type that the rest believes the sums to have.
  Dims view_;
  GlobalTensor bias_row_;
  std::optional<Requantization> requantization_;
  GlobalTensors tensors_;  ///< Numbered as the expression's inputs; the first is unused.
};

}  // namespace omlite::ops
