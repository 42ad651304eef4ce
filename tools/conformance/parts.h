#pragma once

// The conformance matrix has two kinds of case: an example is one instruction with values, held to the
// reference; a scenario is a program as text, with the diagnostic that it must get.

#include <string>
#include <vector>

#include "omlite/backend/isa/instruction.h"
#include "omlite/tools/conformance/conformance.h"

namespace omlite::tools {

struct ExampleTile {
  isa::Space space = isa::Space::kNone;
  DataType dtype = DataType::kF32;
  isa::TileLayout layout = isa::TileLayout::kStrided;
  int64_t rows = 0, cols = 0;
  int64_t row_stride = 0, col_stride = 0;
  std::vector<double> values;  ///< Row by row; for tile 0, what it holds beforehand.
  bool is_result = false;      ///< A source that is tile 0 itself.

  bool present() const { return space != isa::Space::kNone; }
  double at(int64_t row, int64_t col) const { return values[(row * cols) + col]; }
};

struct Example {
  isa::Opcode opcode{};
  std::vector<ExampleTile> tiles;
  std::vector<int64_t> arguments;
};

/// The exact value of an element, and how far from it the instruction's may be.
struct Expected {
  double value = 0;
  double slack = 0;
};

/// For each tile instruction, at sizes around every vector width.
std::vector<Example> MakeExamples(const Profile& profile);
/// Tile 0 after the instruction. Shares no code with the simulator.
std::vector<Expected> Reference(const Example& example);
void RunExample(const Example& example, const Profile& profile, const std::vector<simd::Target>& targets,
                ConformanceReport& report);

struct Scenario {
  /// How far the program is taken: to bytecode, through the legality check, or through a run in check mode.
  enum class Stage : uint8_t { kAssemble, kCheckLegal, kRun };

  int level = 0;
  Dimension dimension{};
  std::string name;
  Stage stage{};
  /// A run has three slots of 1024 elements: f32 and i32 inputs, whose element i is i, and an f32 output.
  std::string text;
  std::string diagnostic;  ///< Its id, or its whole text; empty if there must be none.
  int64_t blocks = 1;
  std::vector<float> output;  ///< The start of the output after a clean run.
};

std::vector<Scenario> MakeScenarios(const Profile& profile);
void RunScenario(const Scenario& scenario, const Profile& profile, const simd::Target& target,
                 ConformanceReport& report);

/// What goes wrong when `bytecode` is turned to text and back; empty if nothing does.
std::string FaultOfRoundTrip(const std::vector<uint8_t>& bytecode);

}  // namespace omlite::tools
