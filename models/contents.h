#pragma once

// A verified offline model, decoded for running. Only ReadContents makes one.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "omlite/backend/aicpu/kernel.h"
#include "omlite/backend/isa/program.h"
#include "omlite/backend/profiles/profile.h"
#include "omlite/base/heap_array.h"
#include "omlite/base/limits.h"
#include "omlite/models/buffer.h"
#include "omlite/models/pages.h"
#include "omlite/models/size_table.h"
#include "omlite/models/tensor_info.h"

namespace omlite::om {

struct LoadedProgram {
  isa::Program program;
  std::span<const uint8_t> bytecode;
  /// For each slot, the size of the widest element that the program addresses in it.
  std::array<uint8_t, isa::kMaxSlots> slot_alignments{};
};

/// Inputs, outputs or states, with the place of each.
struct LoadedPorts {
  struct Place {
    int64_t offset = 0;                     ///< In the arena; for a state, in the state region.
    int64_t alignment = 1;                  ///< That the tasks need of a caller's buffer.
    std::optional<int64_t> shape_offset;    ///< In the arena, for a version 1 output sized by data.
    std::optional<int64_t> initial_offset;  ///< In the weights, for a state that does not start as zeros.
    SizeEntries sizes;                      ///< For each axis, if one is open.
  };

  HeapArray<TensorInfo> infos;
  HeapArray<Place> places;

  size_t size() const { return infos.size(); }
};

/// A slot of a tile program, a tensor of an AI CPU kernel, or a condition. Only a tensor has a type and
/// shape.
struct LoadedOperand {
  Buffer buffer;
  DataType dtype = DataType::kUndefined;
  std::span<const int64_t> shape;
  int64_t alignment = 1;  ///< That its task needs.
};

/// See the schema's Guard.
struct LoadedGuard {
  bool equal = false;
  SizeEntry left = 0;
  SizeEntry right = 0;
  std::string_view node;
  std::string_view reason;
  std::string_view left_text;
  std::string_view right_text;
};

struct LoadedTask {
  enum class Kind : uint8_t { kCore, kCpu, kBranch, kLoop, kSize };

  Kind kind = Kind::kCore;
  /// The tasks inside a branch or loop follow it, up to `end`. Those of a branch's else start at
  /// `else_begin`.
  size_t else_begin = 0;
  size_t end = 0;
  size_t first_operand = 0;  ///< In the plan's operands.
  size_t operand_count = 0;

  size_t program = 0;
  int64_t blocks = 0;
  bool traps_overflow = false;

  const aicpu::Kernel* kernel = nullptr;
  size_t input_count = 0;  ///< The other operands are outputs.
  std::span<const int64_t> ints;
  std::span<const double> floats;

  SizeEntry variable = 0;  ///< That a size task with an operand sets.
  std::span<const LoadedGuard> guards;

  /// See the schema's Task. With these, `blocks`, `macs` and its operands are bounds, and its kernel has not
  /// checked it.
  SizeEntries sizes;

  std::string_view op;
  std::span<const std::string_view> nodes;
  int64_t macs = 0;
  std::string_view fallback_reason;

  /// The kernel's call, given a view for each of the plan's operands.
  aicpu::Call MakeCall(std::span<const aicpu::TensorView> views) const {
    const auto own = views.subspan(first_operand, operand_count);
    return {own.first(input_count), own.subspan(input_count), ints, floats};
  }
};

struct LoadedAllocation {
  std::string_view name;
  int64_t offset = 0;
  int64_t bytes = 0;
  int64_t first_task = 0;
  int64_t last_task = 0;
};

/// See om::Intermediate. All its elements lie inside the plan's arena.
struct LoadedIntermediate {
  TensorInfo tensor;
  size_t task = 0;
  DataType stored_dtype = DataType::kUndefined;
  int64_t arena_offset = 0;
  std::span<const int64_t> sizes;
  std::span<const int64_t> strides;
  float scale = 0;
  int32_t zero_point = 0;
  SizeEntries entries;  ///< See the schema. What these give is not checked.
};

struct LoadedPlan {
  LoadedPorts inputs;
  LoadedPorts outputs;
  int64_t arena_bytes = 0;  ///< Without the state.
  int64_t arena_lower_bound_bytes = 0;
  HeapArray<LoadedTask> tasks;  ///< In preorder.
  HeapArray<LoadedOperand> operands;
  HeapArray<std::string_view> node_names;
  HeapArray<LoadedAllocation> allocations;
  HeapArray<LoadedIntermediate> intermediates;
  HeapArray<LoadedGuard> guards;
  SizeTable sizes;
  SizeEntries state_sizes;  ///< For all axes of all states, if one is open.
  HeapArray<Growth> growth;
  bool keeps_history = false;  ///< See the schema.

  /// The position in `growth` of a variable, or else its size.
  size_t GrowthOf(SizeEntry entry) const {
    size_t index = 0;
    while (index < growth.size() && growth[index].variable != entry) ++index;
    return index;
  }
};

struct LoadedProperty {
  std::string_view key;  ///< See models/properties.h.
  std::string_view value;
};

struct Contents {
  /// A private copy of the FlatBuffer, which names, shapes and bytecode point into. What was verified thus
  /// stays true even if the file changes.
  Pages description;
  std::span<const std::byte> weights;
  uint64_t format_version = 0;
  size_t file_bytes = 0;

  Profile profile;
  HeapArray<LoadedProgram> programs;
  LoadedPorts states;
  HeapArray<LoadedPlan> plans;
  HeapArray<LoadedProperty> properties;

  int64_t state_bytes = 0;  ///< A multiple of kAlignment.
  /// A session's arena: the state, then room for the largest plan. The lower bound counts the state too.
  int64_t arena_bytes = 0;
  int64_t arena_lower_bound_bytes = 0;
};

/// Verifies checksums, structure and legality, whatever the bytes are. The weights stay in `file`, which must
/// outlive the result. Fails with kDamagedFile, kNewerFormat, kIllegalProgram, kUnsupported, kLimitExceeded
/// or kOutOfMemory.
Result<Contents> ReadContents(std::span<const std::byte> file);

}  // namespace omlite::om
