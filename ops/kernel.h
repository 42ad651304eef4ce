#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "omlite/ops/op.h"

namespace omlite::ops {

/// What one slot of a tile program stands for.
struct Binding {
  enum class Kind : uint8_t {
    kOperand,    ///< An input or output, from its first element and as long as its layout's span.
    kConstant,   ///< Data that the kernel brings, such as packed weights.
    kWorkspace,  ///< Global memory that the task alone uses.
  };

  Kind kind = Kind::kOperand;
  size_t operand = 0;  ///< Inputs are numbered first, then outputs.
  Tensor constant;
  Dim workspace_bytes;
};

/// A tile program that is legal on its profile. An input that no slot names, such as a weight that was
/// repacked, need not be stored.
struct Kernel {
  std::vector<uint8_t> bytecode;
  Dim blocks = 1;
  Dims sizes;  ///< What the program's `size` instructions read.
  std::vector<Binding> slots;
};

/// Writes the tile program of `op`, whose RunsOnCore passed. `layouts` has one that the operator accepts for
/// each input and output; their offsets are ignored. `use.constants` holds dense values, whatever the layout.
/// Fails with kUnsupported if the program does not fit the profile.
Result<Kernel> BuildKernel(const Op& op, const Usage& use, const std::vector<Layout>& layouts);

}  // namespace omlite::ops
