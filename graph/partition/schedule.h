#pragma once

// A graph as tasks over storages, before memory is planned.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "omlite/ops/op.h"

namespace omlite::schedule {

enum class StorageId : uint32_t {};

/// Bytes that one or more values live in.
struct Storage {
  enum class Kind : uint8_t { kArena, kConstant, kState, kInput, kOutput };

  Kind kind = Kind::kArena;
  int64_t bytes = 0;
  std::string name;
  size_t index = 0;  ///< Which state, input or output.
  Tensor constant;   ///< Kept only if a task names the storage.
};

/// A dense run of a storage.
struct Extent {
  StorageId storage{};
  int64_t offset = 0;  ///< In bytes.
  TensorType type;
};

/// Where a value that has a name lies.
struct NamedResult {
  std::string name;
  DataType dtype = DataType::kUndefined;
  StorageId storage{};
  Layout layout;
};

struct Task {
  enum class Kind : uint8_t { kCore, kCpu, kBranch, kLoop };

  Kind kind = Kind::kCore;
  std::string op;
  std::vector<std::string> origins;
  int64_t macs = 0;
  /// A tile program's slots, an AI CPU kernel's inputs and then its outputs, or a branch's or loop's
  /// condition.
  std::vector<Extent> operands;

  std::vector<uint8_t> bytecode;
  int64_t blocks = 1;

  ops::CpuCall call;
  size_t cpu_inputs = 0;
  std::string fallback_reason;

  std::vector<Task> body;
  std::vector<Task> else_body;

  std::vector<NamedResult> results;  ///< Those that are whole once it is done.
};

/// An input, output or state: one whole storage.
struct Port {
  std::string name;
  TensorType type;
  StorageId storage{};
  std::optional<StorageId> shape;  ///< Where an output sized by data leaves its shape.
};

struct Schedule {
  std::vector<Storage> storages;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> states;
  std::vector<Task> tasks;

  const Storage& storage(StorageId id) const { return storages[static_cast<size_t>(id)]; }
};

}  // namespace omlite::schedule
