#include "omlite/tools/programs/pages.h"

#include "omlite/backend/isa/table.h"
#include "omlite/backend/profiles/fields.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/tools/cli/terminal.h"

namespace omlite::tools {
namespace {

using isa::Space;
using Words = std::vector<std::string>;

constexpr const char* kFamilies[] = {"Scalar", "Control",     "Synchronization", "Memory", "Move",
                                     "Matrix", "Elementwise", "Reduce",          "Window", "Irregular"};

constexpr const char* kTileTerms = R"(A tile's form is one of these:

| Form | Element (r, c) lies at |
| --- | --- |
| rows | `r * row_stride + c` |
| broadcast | the same, or with either stride 0 to repeat a row or a column; or the tile is an immediate |
| panels | `(c / 16) * col_stride + r * 16 + c % 16` |
| strided | any strides that are not negative |
| any | any strides that are not negative, or panels |

"integer" is an integer type of 8, 16 or 32 bits, and "number" is that or f32, f16 or bf16. The first tile is
written and the others are read. An operand in brackets may be left out.
)";

constexpr const char* kLeftOut = R"(## PTO's forms that have no instruction of their own

| PTO | Here |
| --- | --- |
| TADDS, TCMPS, TEXPANDS, TLRELU, TADDSC and the other forms with a scalar | an immediate as the source |
| TROWEXPAND, TCOLEXPAND and their arithmetic forms | a source with a stride of 0 |
| TTRANS, TINSERT, TCONCAT, TFILLPAD | `tmov` with the right strides, offsets or immediate |
| TRESHAPE, TSUBVIEW, TASSIGN | every operand states its own address and shape |
| TMATMUL_ACC, TMATMUL_BIAS, TGEMV | `tmatmul` with `addend`, `bias` or one row |
| TSTORE_FP | `tstore_cvt` |
| TSORT32, TMRGSORT | `tsort` and `targsort`, on rows of any length |
| TSYNC | `set_flag`, `wait_flag` and `pipe_barrier` |

## Left out

- Atomic stores, TPREFETCH, and the scaled forms of TEXTRACT and TINSERT.
- Block-scaled (MX) products, and fp8, 4-bit and HF32 operands of the Cube.
- Vector arithmetic in types other than f32; bit operations do take integers, and `host` has `twhole`.
- TGATHERB, the TPART family, TRANDOM, THISTOGRAM and TPRINT.
- Cross-core flags and all cross-device instructions.
)";

constexpr const char* kCommonRules = R"(
## Implementation-defined behaviour

- The order of bytes inside a local buffer. The simulator keeps the layout that an operand states, not a chip's fractals.
- The order of a sum's terms, and whether a product is rounded before it is added. Both are fixed for one SIMD target.
- In a program with a matrix or depthwise product, f32 operands and results below 2^-126 count as zero.
  Conversions to and from f16 keep its denormals.
- `texp`, `tlog`, `tpow` and the functions built on them are within 5 ulp. The bits of a NaN may change.
- A result that partly overlaps a source, and the unused columns of a last panel.

## Diagnostics

A program that the profile cannot run is refused when it is converted, assembled or loaded, with a `LEGAL_` diagnostic.
Shapes, alignment and bounds that depend on registers are checked as each instruction is issued, in every mode. The
first fault in program order is reported, so the same input always gets the same text. [Check mode](../check-mode.md)
lists the ids. An operator that has no legal tile program becomes an AI CPU task, which the converter's summary names
and `--no_fallback` forbids.
)";

constexpr const char* kChipGaps =
    R"(- A block is one Cube with its vector cores, as one instruction stream with one UB. Blocks cannot wait for each other.
- Strided and transposing copies are legal on every path, and global memory holds ordinary layouts, not NC1HWC0 or fractals.
- Costs come from published figures, and every time is an [estimate](../profiler.md). AI CPU tasks have none.
)";

std::string Row(const Words& cells) { return "| " + Join(cells, " | ") + " |\n"; }
std::string Head(const Words& cells) { return Row(cells) + Row(Words(cells.size(), "---")); }
std::string Quoted(std::string_view text) { return fmt::format("`{}`", text); }

std::string TypesIn(const Profile::TypeSet& types) {
  Words names;
  for (size_t number = 0; number < types.size(); ++number) {
    if (types[number]) names.emplace_back(Name(static_cast<DataType>(number)));
  }
  return Join(names, "/");
}

std::string TypesOf(isa::TypeRule rule, const Profile* profile) {
  using enum isa::TypeRule;
  if (rule == kCube) return profile != nullptr ? TypesIn(profile->cube_types) : "f32/f16/bf16/i8";
  constexpr std::pair<isa::TypeRule, const char*> kNames[] = {{kAny, "any type"},
                                                              {kSame, "the first tile's type"},
                                                              {kBool, "bool"},
                                                              {kIndex, "i32/i64"},
                                                              {kI32, "i32"},
                                                              {kAccumulator, "f32/i32"},
                                                              {kByte, "i8/u8"},
                                                              {kInteger, "integer"},
                                                              {kNumber, "number"},
                                                              {kWhole, "bool/i8/u8/i32/i64"},
                                                              {kWholeOrF32, "bool/i8/u8/i32/i64/f32"}};
  for (const auto& [known, name] : kNames) {
    if (known == rule) return name;
  }
  return "f32";
}

std::string PlacesOf(const isa::TileRole& role, const isa::InstructionInfo& info, const Profile* profile) {
  const bool is_transfer = info.opcode == isa::Opcode::kTLoad || info.opcode == isa::Opcode::kTStore;
  Words places;
  for (size_t index = Index(Space::kImmediate); index < isa::kSpaceCount; ++index) {
    const auto space = static_cast<Space>(index);
    const bool exists = profile == nullptr || !IsLocal(space) || profile->buffer(space).bytes > 0;
    const bool anywhere = profile != nullptr && profile->in_place && !is_transfer && space >= Space::kGlobal;
    if (exists && (anywhere || (role.spaces & Bit(space)) != 0)) places.emplace_back(Name(space));
  }
  return places.empty() ? "no buffer" : Join(places, "/");
}

std::string TilesOf(const isa::InstructionInfo& info, const Profile* profile) {
  constexpr const char* kForms[] = {"rows", "broadcast", "panels", "any", "strided"};
  Words tiles;
  for (const isa::TileRole& role : info.tiles) {
    const std::string text = fmt::format("{}: {}, {}, {}", role.name, PlacesOf(role, info, profile),
                                         TypesOf(role.type, profile), kForms[static_cast<size_t>(role.form)]);
    tiles.push_back((role.spaces & Bit(Space::kNone)) != 0 ? "[" + text + "]" : text);
  }
  return Join(tiles, "<br>");
}

std::string ArgumentsOf(const isa::InstructionInfo& info) {
  Words arguments;
  for (const isa::ArgumentRole& role : info.arguments) {
    const auto words = WordsOf(role.kind);
    arguments.push_back(role.name + (words.empty() ? "" : " (" + Join({words.begin(), words.end()}) + ")"));
  }
  return Join(arguments);
}

const char* ShapesOf(isa::ShapeRule rule) {
  switch (rule) {
      // clang-format off
    case isa::ShapeRule::kNone: return "";
    case isa::ShapeRule::kOneElement: return "the first is 1x1";
    case isa::ShapeRule::kSame: return "all RxC";
    case isa::ShapeRule::kGather: return "RxC, NxC, Rx1";
    case isa::ShapeRule::kScatter: return "NxC, RxC, Rx1";
    case isa::ShapeRule::kRowGather: return "RxC, RxN, RxC";
    case isa::ShapeRule::kRowScatter: return "RxN, RxC, RxC";
    case isa::ShapeRule::kImg2Col: return "RxK, pixels x channels";
    case isa::ShapeRule::kMatMul: return "MxN, MxK, KxN, 1xN, MxN";
    case isa::ShapeRule::kMatMulWindow: return "MxN, pixels x C, taps C x N, 1xN, MxN";
    case isa::ShapeRule::kByteProduct: return "MxN, pixels x C, (ceil(taps C / 4) + 1) x N, 1xN, MxN";
    case isa::ShapeRule::kPackBytes: return "(ceil(K / 4) + 1) x N, KxN";
    case isa::ShapeRule::kBlockProduct: return "MxN, MxK, panels x words, 1xN, MxN";
    case isa::ShapeRule::kUnpack: return "KxN, panels x words";
    case isa::ShapeRule::kRowReduce: return "Rx1, RxC";
    case isa::ShapeRule::kColReduce: return "1xC, RxC";
    case isa::ShapeRule::kWindow: return "RxC, pixels x C, then taps x C, 1xC";
    case isa::ShapeRule::kWinogradIn: return "points x C, pixels x C";
    case isa::ShapeRule::kWinogradOut: return "pixels x C, points x C, 1xC, pixels x C";
    case isa::ShapeRule::kWinogradProduct: return "points x N, points x C, 9 C x N";
    case isa::ShapeRule::kWinogradRisk: return "1x1, pixels x C";
      // clang-format on
  }
  return "";
}

/// Instructions whose operands obey the same rules share a row.
std::string TupleTable(const Profile& profile) {
  std::string text = Head({"Family", "Instructions", "Tiles: location, type, form", "Shapes"});
  for (size_t family = 0; family < std::size(kFamilies); ++family) {
    std::vector<std::pair<Words, Words>> groups;
    for (const isa::InstructionInfo& info : isa::AllInstructions()) {
      if (static_cast<size_t>(info.family) != family || !profile.has(info.opcode)) continue;
      const Words rules = {TilesOf(info, &profile), info.opcode == isa::Opcode::kTRowLayerNorm
                                                        ? "RxC, RxC, 1xC, 1xC"
                                                        : ShapesOf(info.shapes)};
      size_t group = 0;
      while (group < groups.size() && groups[group].second != rules) ++group;
      if (group == groups.size()) groups.emplace_back(Words(), rules);
      groups[group].first.push_back(Quoted(info.name));
    }
    for (const auto& [names, rules] : groups)
      text += Row({kFamilies[family], Join(names), rules[0], rules[1]});
  }
  return text;
}

std::string MemoryTables(const Profile& profile) {
  std::string buffers = Head({"Buffer", "Bytes", "Alignment", "Fractal: rows x bytes"});
  std::string paths = Head({"Copy", "Pipe", "Bytes a cycle"});
  for (size_t from = Index(Space::kGlobal); from < isa::kSpaceCount; ++from) {
    const char* name = Name(static_cast<Space>(from));
    if (const Profile::Buffer& buffer = profile.buffers[from]; buffer.bytes > 0) {
      buffers += fmt::format("| {} | {} | {} | {} x {} |\n", name, buffer.bytes, buffer.alignment,
                             buffer.fractal_rows, buffer.fractal_bytes);
    }
    for (size_t to = Index(Space::kGlobal); to < isa::kSpaceCount; ++to) {
      if (profile.paths[from][to] == isa::Pipe::kNone) continue;
      const int64_t rate = profile.costs.bytes_per_cycle[from][to];
      paths += fmt::format("| {} to {} | {} | {} |\n", name, Name(static_cast<Space>(to)),
                           Name(profile.paths[from][to]), rate > 0 ? std::to_string(rate) : "-");
    }
  }
  return buffers + "\nA copy needs one of these paths:\n\n" + paths;
}

std::string CostTable(Profile profile) {
  if (profile.costs.clock_mhz == 0) return "";
  std::string text = "\n## Costs\n\n" + Head({"Key", "Value"});
  for (size_t index = 0; const auto field = FieldAt(profile, index); ++index) {
    if (std::string_view(field->key.data()).starts_with("costs."))
      text += Row({Quoted(field->key.data()), std::to_string(*field->value)});
  }
  return text;
}

std::string Gaps(const Profile& profile) {
  Words lacking;
  for (const isa::InstructionInfo& info : isa::AllInstructions()) {
    if (!profile.has(info.opcode)) lacking.push_back(Quoted(info.name));
  }
  std::string text =
      "\n## Known gaps\n\n- Whatever [the instruction set leaves out](../instructions.md#left-out).\n";
  if (!lacking.empty())
    text += "- It lacks " + Join(lacking) +
            ". The kernel builder writes host-only instructions in the common ones.\n";
  return text + (profile.in_place ? "" : kChipGaps);
}

}  // namespace

std::string InstructionPage() {
  std::string text = fmt::format(
      "# Instruction reference\n\nGenerated by `omlite describe`. [Writing kernels](kernels.md) has the "
      "syntax, and each "
      "[profile's page](chips.md) its legal operands. Instructions marked \"host\" are absent from the "
      "chips.\n\n{}",
      kTileTerms);
  for (size_t family = 0; family < std::size(kFamilies); ++family) {
    text +=
        fmt::format("\n## {}\n\n{}", kFamilies[family],
                    Head({"Number", "Instruction", "Tiles: location, type, form", "Arguments", "Meaning"}));
    for (const isa::InstructionInfo& info : isa::AllInstructions()) {
      if (static_cast<size_t>(info.family) != family) continue;
      text += Row({std::to_string(static_cast<int>(info.opcode)),
                   Quoted(info.name) + (info.host_only ? " (host)" : ""), TilesOf(info, nullptr),
                   ArgumentsOf(info), info.meaning});
    }
  }
  return text + "\n" + kLeftOut;
}

std::string ProfilePage(const Profile& profile, int level) {
  const char* name = profile.name.data();
  std::string text =
      fmt::format("# Profile {0}\n\nGenerated by `omlite describe --soc_version={0}`.\n\n- Cores: {1}\n",
                  name, profile.cores);
  if (const Words chips = ChipsOf(name); !chips.empty()) text += "- Chips: " + Join(chips) + "\n";
  text +=
      fmt::format("- Highest validated conformance level: {}\n", level < 0 ? "none" : std::to_string(level));
  text += "\n## Memory\n\n" + MemoryTables(profile);
  text += fmt::format(
      "\n## Instructions and legal operands\n\nThe [instruction reference](../instructions.md) has the "
      "meanings, and the terms used here. "
      "The operands of `tmatmul` have one type, of {}; floats are summed in f32 and i8 in i32. {}\n\n{}",
      TypesIn(profile.cube_types),
      profile.in_place ? "It takes any addend, and clamps."
                       : "Its addend is its result, and it cannot clamp. A tile in l0a, l0b or l0c must fit "
                         "in whole fractals.",
      TupleTable(profile));
  text += "\n## Ordering\n\n";
  text += profile.in_order
              ? "- Each instruction ends before the next starts, so a program needs no flags or barriers.\n"
              : "- A pipe starts its instructions in order, and they end in any order. Dependent work needs "
                "a flag "
                "between pipes, and `pipe_barrier` within one.\n";
  text += fmt::format(
      "- Each pair of pipes has {} flags. A flag is one bit: each set is issued before its wait, and all are "
      "clear when a block ends.\n"
      "- The blocks of a task are unordered. Loops and branches nest at most {} deep.\n",
      isa::kFlagIds, isa::kMaxNesting);
  return text + CostTable(profile) + kCommonRules + Gaps(profile);
}

}  // namespace omlite::tools
