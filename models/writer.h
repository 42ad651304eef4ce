#pragma once

// An offline model as plain data, and its serialization. Equal images give equal bytes. The writer checks
// nothing that the reader verifies.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "omlite/backend/aicpu/kernel.h"
#include "omlite/backend/profiles/profile.h"
#include "omlite/base/dim.h"
#include "omlite/base/result.h"
#include "omlite/base/tensor.h"
#include "omlite/models/buffer.h"
#include "omlite/models/size_table.h"

namespace omlite::om {

struct Task;

struct CoreTask {
  uint32_t program = 0;  ///< From ProgramPool::Add.
  int64_t blocks = 1;
  std::vector<Buffer> slots;
  bool traps_overflow = false;  ///< Converting a finite f32 to an infinite f16 fails the run.
};

/// A dense, row-major tensor; Unless its task has open sizes, `buffer.bytes` is `type.bytes()`.
struct CpuTensor {
  TensorType type;
  Buffer buffer;
};

struct CpuTask {
  aicpu::KernelId kernel{};
  std::vector<CpuTensor> inputs;
  std::vector<CpuTensor> outputs;
  std::vector<int64_t> ints;
  std::vector<double> floats;
};

struct BranchTask {
  Buffer condition;  ///< One bool.
  std::vector<Task> then_tasks;
  std::vector<Task> else_tasks;
};

struct LoopTask {
  Buffer condition;  ///< One bool, read before each trip.
  std::vector<Task> body;
};

/// See the schema's Guard.
struct Guard {
  bool equal = false;
  SizeEntry left = 0;
  SizeEntry right = 0;
  std::string node;
  std::string reason;
  std::string left_text;
  std::string right_text;
};

struct SizeTask {
  std::optional<Buffer> value;  ///< One i64, for `variable`.
  SizeEntry variable = 0;
  std::vector<Guard> guards;
};

struct Task {
  std::variant<CoreTask, CpuTask, BranchTask, LoopTask, SizeTask> work;
  std::string op;                  ///< The operator's name.
  std::vector<std::string> nodes;  ///< The ONNX nodes whose work it does.
  int64_t macs = 0;
  std::string fallback_reason;   ///< Why it is not on the AI Core.
  std::vector<SizeEntry> sizes;  ///< See the schema's Task.
};

/// An input or output: dense and row-major.
struct Port {
  std::string name;
  TensorType type;           ///< With open sizes, the bound.
  int64_t arena_offset = 0;  ///< Its place unless the caller binds one; a multiple of kAlignment.
  /// For a version 1 output sized by data: where in the arena a run leaves its shape, an i64 for each axis.
  /// The elements are dense at that shape.
  std::optional<int64_t> shape_offset;
  std::vector<SizeEntry> sizes;  ///< For each axis, if one is open; so is `least_shape`.
  Ints least_shape;
};

/// One placement of the memory plan, for reports. Tasks are numbered in preorder: a branch or loop, then the
/// tasks inside it.
struct Allocation {
  std::string name;
  int64_t offset = 0;
  int64_t bytes = 0;
  int64_t first_task = 0;
  int64_t last_task = 0;
};

/// One of the source model's tensors, as it lies in the arena once a task is done, if no output is bound. For
/// dumps and comparisons.
struct Intermediate {
  std::string name;
  TensorType type;   ///< In the source model; not empty.
  int64_t task = 0;  ///< Not one inside a branch or loop.
  DataType stored_dtype = DataType::kUndefined;
  int64_t arena_offset = 0;
  /// Walking these, counted in stored elements, gives the tensor in row-major order.
  Ints sizes;
  Ints strides;
  float scale = 0;  ///< Unless it is 0, a stored q stands for (q - zero_point) * scale.
  int32_t zero_point = 0;
  std::vector<SizeEntry> entries;  ///< See the schema's Intermediate.
};

/// The tasks for one gear. All plans have ports of the same names and element types, in the same order.
struct Plan {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  int64_t arena_bytes = 0;  ///< Without the state.
  int64_t arena_lower_bound_bytes = 0;
  std::vector<Task> tasks;
  std::vector<Allocation> allocations;
  std::vector<Intermediate> intermediates;  ///< In the order of their tasks.
  std::vector<SizeVariable> variables;
  std::vector<SizeStep> size_steps;
  std::vector<SizeEntry> state_sizes;  ///< For all axes of all states, if one is open.
  std::vector<Growth> growth;
  bool keeps_history = false;  ///< See the schema.
};

/// A tensor that lasts from one run to the next.
struct State {
  std::string name;
  TensorType type;
  int64_t offset = 0;  ///< In the state region; a multiple of kAlignment.
  /// Where in the weights its value after a reset is; all zeros without one.
  std::optional<int64_t> initial_offset;
};

/// Tile programs, each stored once.
class ProgramPool {
 public:
  /// The number of the program with this bytecode.
  uint32_t Add(std::vector<uint8_t> bytecode);
  const std::vector<std::vector<uint8_t>>& programs() const { return programs_; }

 private:
  std::vector<std::vector<uint8_t>> programs_;
  std::multimap<uint64_t, uint32_t> by_hash_;
};

/// The weights region. It shares the tensors' elements, and stores equal bytes once.
class WeightPool {
 public:
  struct Entry {
    int64_t offset = 0;  ///< A multiple of kAlignment.
    Tensor tensor;
  };

  Buffer Add(const Tensor& tensor);
  const std::vector<Entry>& entries() const { return entries_; }
  int64_t bytes() const { return bytes_; }

 private:
  std::vector<Entry> entries_;
  std::multimap<uint64_t, size_t> by_hash_;
  int64_t bytes_ = 0;
};

struct Property {
  std::string key;  ///< See models/properties.h.
  std::string value;
};

struct Image {
  Profile profile;
  ProgramPool programs;
  WeightPool weights;
  std::vector<State> states;
  std::vector<Plan> plans;  ///< At least one. They share the weights, the state and one arena.
  std::vector<Property> properties;
};

/// The size of the .om file, without touching the weights.
Result<int64_t> FileBytes(const Image& image);

/// The bytes of an .om file.
Result<std::vector<std::byte>> Serialize(const Image& image);

/// Writes an .om file, without a second copy of the weights in memory, and returns its size. `path` keeps
/// its earlier content until the new file is whole and on disk, and a process that has the earlier file
/// open is not disturbed.
Result<int64_t> WriteFile(const Image& image, const std::string& path);

}  // namespace omlite::om
