#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "omlite/backend/isa/encoder.h"
#include "omlite/base/value_type.h"
#include "omlite/ops/builder/tile.h"

namespace omlite::ops {

/// A statement with what the barrier pass needs to know of it.
struct Line {
  isa::Statement statement;
  isa::Pipe pipe = isa::Pipe::kScalar;
  Region written;
  std::vector<Region> read;
  Region renewed;  ///< Set on a line without a result, which is no instruction; see Listing::Renew.
};

/// A tile program while it is written.
class Listing {
 public:
  uint16_t NewRegister();
  size_t register_count() const { return registers_; }

  /// Appends a scalar instruction and returns the register of its result.
  uint16_t Calculate(isa::Opcode opcode, isa::Operand a, isa::Operand b);
  /// A constant, or the register that the program starts by loading this size into.
  isa::Operand OperandOf(const Dim& size);
  Line& Append(isa::Statement statement) { return lines_.emplace_back(Line{std::move(statement)}); }
  Line& last() { return lines_.back(); }
  /// Notes that flags have ordered all earlier work on `region` before whatever follows.
  void Renew(const Region& region) { Append({isa::Opcode::kAdd, 0, {}, {{}, {}}}).renewed = region; }
  void Prepend(const std::vector<isa::Statement>& statements);
  /// Takes out each set_flag and wait_flag between these pipes whose id starts from one of `count` at
  /// `first`.
  void RemoveFlags(isa::Pipe from, isa::Pipe to, int64_t first, int64_t count);

  /// Puts a pipe_barrier wherever an instruction depends on an earlier one of its own pipe.
  void InsertBarriers();
  /// The statements, less the arithmetic that nothing reads, and the same whichever compiler built omlite.
  /// `sizes` gets the task's size arguments.
  std::vector<isa::Statement> Take(Dims& sizes);

 private:
  std::vector<Line> lines_;
  size_t registers_ = 1;
  std::unordered_map<Dim, uint16_t, DimHash> size_registers_;
};

}  // namespace omlite::ops
