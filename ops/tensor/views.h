#pragma once

// Operators that only choose and arrange elements. They become strides where their readers allow it.

#include "omlite/ops/op.h"

namespace omlite::ops {

/// The same elements in row-major order. `shape` is literal: it holds no -1, and a 0 is a size.
struct Reshape {
  static constexpr std::string_view kName = "Reshape";
  Dims shape;

  void Fields(FieldVisitor& visit) { visit("shape", shape); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const;
  /// Always succeeds for a dense input.
  std::optional<Layout> View(const Layout& input) const { return input.Reshaped(shape); }
};

/// Axis i of the result is axis perm[i] of the input.
struct Transpose {
  static constexpr std::string_view kName = "Transpose";
  Ints perm;

  void Fields(FieldVisitor& visit) { visit("perm", perm); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
  std::optional<Layout> View(const Layout& input) const { return input.Permuted(perm); }
};

/// For every axis, sizes[i] elements from starts[i], steps[i] apart, all of them inside the input. With open
/// sizes, the graph's guards see to that.
struct Slice {
  static constexpr std::string_view kName = "Slice";
  Dims starts;
  Dims sizes;
  Ints steps;

  void Fields(FieldVisitor& visit) {
    visit("starts", starts);
    visit("sizes", sizes);
    visit("steps", steps);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
  /// Nothing if it walks an axis backwards.
  std::optional<Layout> View(const Layout& input) const;
};

/// The input under a shape of its own rank, which the graph's guards make equal to its own where that is not
/// proved.
struct Relabel {
  static constexpr std::string_view kName = "Relabel";
  Dims shape;

  void Fields(FieldVisitor& visit) { visit("shape", shape); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  Result<Tensors> Evaluate(const Tensors& inputs) const { return inputs; }
  std::optional<Layout> View(const Layout& input) const;
};

/// The input repeated to `shape`, which is the result's.
struct Broadcast {
  static constexpr std::string_view kName = "Broadcast";
  Dims shape;

  void Fields(FieldVisitor& visit) { visit("shape", shape); }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
  std::optional<Layout> View(const Layout& input) const { return input.Broadcast(shape); }
};

}  // namespace omlite::ops
