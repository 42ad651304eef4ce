#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include "omlite/backend/isa/instruction.h"

namespace omlite {

/// What one kind of AI Core can do. Plain data, embedded whole in each offline model.
struct Profile {
  struct Buffer {
    int64_t bytes = 0;
    int64_t alignment = 1;  ///< Of a tile's first byte.
  };

  /// A set of element types, by their numbers.
  using TypeSet = std::bitset<32>;

  std::array<char, 32> name{};  ///< Ends with a zero.
  /// The blocks that a task is cut into when it has work for all of them.
  int64_t cores = 1;
  /// Each instruction ends before the next one starts, so programs need no flags or barriers.
  bool in_order = false;
  /// Cube and Vector address any memory, global included, and tmatmul takes any addend and bounds.
  bool in_place = false;
  std::array<Buffer, isa::kSpaceCount> buffers{};
  /// The pipe that copies [from][to]; kNone where there is no path.
  std::array<std::array<isa::Pipe, isa::kSpaceCount>, isa::kSpaceCount> paths{};
  std::bitset<256> instructions;  ///< By opcode.
  TypeSet cube_types;
  TypeSet vector_types;

  const Buffer& buffer(isa::Space space) const { return buffers[Index(space)]; }
  /// An immediate is made where it is needed, by the pipe that copies within that space.
  isa::Pipe path(isa::Space from, isa::Space to) const {
    return paths[Index(from == isa::Space::kImmediate ? to : from)][Index(to)];
  }
  bool has(isa::Opcode opcode) const { return instructions[static_cast<size_t>(opcode)]; }
  bool cube_has(DataType type) const { return cube_types[static_cast<size_t>(type)]; }
  bool vector_has(DataType type) const { return vector_types[static_cast<size_t>(type)]; }
};

}  // namespace omlite
