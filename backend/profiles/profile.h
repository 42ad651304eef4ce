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
    /// A tile takes up whole fractals, each of this many rows of this many bytes.
    int64_t fractal_rows = 1;
    int64_t fractal_bytes = 1;

    /// The bytes that a tile takes up. A fractal of a tile in panels is turned: its bytes run down a column.
    int64_t Occupied(int64_t rows, int64_t cols, DataType type, isa::TileLayout layout) const;
  };

  /// The constants of the cycle model. Times are in cycles and rates are for one core, unless they say so.
  struct Costs {
    int64_t clock_mhz = 0;     ///< 0 if the profile has no cycle model.
    int64_t launch_ns = 0;     ///< From the start of a task to its first instruction.
    int64_t issue_cycles = 0;  ///< The Scalar unit's time for each instruction that it hands to a pipe.
    int64_t flag_cycles = 0;   ///< From a set_flag until its wait_flag can pass.
    int64_t cube_startup = 0;
    int64_t cube_macs_f32 = 1;
    int64_t cube_macs_f16 = 1;
    int64_t cube_macs_i8 = 1;
    int64_t vector_cores = 1;  ///< For each Cube.
    int64_t vector_startup = 0;
    int64_t vector_bytes_per_cycle = 1;
    int64_t copy_startup = 0;
    int64_t burst_bytes = 1;  ///< Global memory moves whole bursts.
    int64_t l2_bytes = 0;
    int64_t l2_latency = 0;
    int64_t l2_gb_per_s = 1;  ///< For all cores together, as is dram_gb_per_s.
    int64_t dram_latency = 0;
    int64_t dram_gb_per_s = 1;
    /// Of the copy [from][to].
    std::array<std::array<int64_t, isa::kSpaceCount>, isa::kSpaceCount> bytes_per_cycle{};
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
  Costs costs;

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
