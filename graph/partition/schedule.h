#pragma once

// A graph as tasks over storages, before memory is planned.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "omlite/graph/graph.h"
#include "omlite/ops/op.h"

namespace omlite::schedule {

enum class StorageId : uint32_t {};

/// Bytes that one or more values live in.
struct Storage {
  enum class Kind : uint8_t { kArena, kConstant, kState, kInput, kOutput };

  Kind kind = Kind::kArena;
  Dim bytes;
  std::string name;
  size_t index = 0;  ///< Which state, input or output.
  Tensor constant;   ///< Kept only if a task names the storage.
};

/// A dense run of a storage.
struct Extent {
  StorageId storage{};
  Dim offset;  ///< In bytes.
  ValueType type;
};

/// Where a value that has a name lies.
struct NamedResult {
  std::string name;
  DataType dtype = DataType::kUndefined;
  StorageId storage{};
  Layout layout;
};

struct Task {
  enum class Kind : uint8_t { kCore, kCpu, kBranch, kLoop, kSize };

  Kind kind = Kind::kCore;
  std::string op;
  std::vector<std::string> origins;
  Dim macs;
  /// A tile program's slots, an AI CPU kernel's inputs and then its outputs, a branch's or loop's
  /// condition, or the value of a size task's variable.
  std::vector<Extent> operands;

  std::vector<uint8_t> bytecode;
  Dim blocks = 1;  ///< An AI CPU task has one, or none where its results are empty.
  Dims sizes;      ///< A tile program's size arguments.

  ops::CpuCall call;
  size_t cpu_inputs = 0;
  std::string fallback_reason;

  std::optional<Dim> variable;
  std::vector<Guard> guards;  ///< That a size task checks last.

  std::vector<Task> body;
  std::vector<Task> else_body;

  std::vector<NamedResult> results;  ///< Those that are whole once it is done.
};

/// How a state gets longer from run to run. Its size on `axis` is a variable, which starts at 0.
struct Growth {
  size_t axis = 0;
  Dim next;
  int64_t capacity = 0;
};

/// An input, output or state: one whole storage.
struct Port {
  std::string name;
  ValueType type;
  StorageId storage{};
  std::optional<Growth> growth;

  /// The type whose strides it has.
  ValueType room() const {
    ValueType whole = type;
    if (growth) whole.shape[growth->axis] = growth->capacity;
    return whole;
  }
};

struct Schedule {
  std::vector<Storage> storages;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> states;
  bool keeps_history =
      false;  ///< Whether states grow, and their first positions are all that they were at that length.
  std::vector<Task> tasks;

  const Storage& storage(StorageId id) const { return storages[static_cast<size_t>(id)]; }
};

}  // namespace omlite::schedule
