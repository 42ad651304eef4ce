// Whole programs, each with the diagnostic that it must get on a profile.

#include <fmt/core.h>

#include "omlite/backend/isa/table.h"
#include "omlite/tools/conformance/parts.h"

namespace omlite::tools {
namespace {

using isa::Pipe;
using isa::Space;
using Stage = Scenario::Stage;

/// Doubles 8 values of the input in each of 3 trips, through two slots of UB.
constexpr std::string_view kPipeline = R"(.local ub=128
set_flag v, mte2, 0
set_flag v, mte2, 1
set_flag mte3, v, 0
%1 = loop 0, 3, 1
  %2 = mod %1, 2
  %3 = mul %2, 32
  %4 = mul %1, 32
  wait_flag v, mte2, %2
  tload ub@%3:f32[1,8], gm0@%4:f32[1,8]
  set_flag mte2, v, %2
  wait_flag mte2, v, %2
  wait_flag mte3, v, 0
  tadd ub@64:f32[1,8], ub@%3:f32[1,8], ub@%3:f32[1,8]
  set_flag v, mte2, %2
  set_flag v, mte3, 0
  wait_flag v, mte3, 0
  tstore gm2@%4:f32[1,8], ub@64:f32[1,8]
  set_flag mte3, v, 0
end_loop
wait_flag v, mte2, 0
wait_flag v, mte2, 1
wait_flag mte3, v, 0
)";

class ScenarioMaker {
 public:
  explicit ScenarioMaker(const Profile& profile) : profile_(profile) {}

  std::vector<Scenario> Make() && {
    AddSyntax();
    AddShapes();
    AddTuples();
    AddScalarUnit();
    AddHazards();
    AddFlags();
    AddMemory();
    AddCube();
    AddSnapshots();
    return std::move(scenarios_);
  }

 private:
  /// The cases that follow are of this kind.
  void Begin(int level, Dimension dimension, Stage stage) { kind_ = {level, dimension, "", stage}; }

  Scenario& Add(std::string name, std::string_view text, std::string diagnostic) {
    Scenario& scenario = scenarios_.emplace_back(kind_);
    scenario.name = std::move(name);
    scenario.text =
        (kind_.stage == Stage::kRun && !text.starts_with('.') ? ".local ub=1024\n" : "") + std::string(text);
    scenario.diagnostic = std::move(diagnostic);
    return scenario;
  }
  void Line(const std::string& text, std::string diagnostic) { Add(text, text, std::move(diagnostic)); }

  const char* Unordered(const char* id) const { return profile_.in_order ? "" : id; }
  const char* Staged(const char* id) const { return profile_.in_place ? "" : id; }
  const char* NeedsPath(Space from, Space to) const {
    return profile_.path(from, to) == Pipe::kNone ? "LEGAL_PATH" : "";
  }

  void AddSyntax() {
    Begin(0, Dimension::kDiagnostics, Stage::kAssemble);
    Line("  tadd ub@%1-32:f32[%2,8]{16,1}, f32(-inf)[%2,8], f32(0x7fc00001)[%2,8]  # a comment", "");
    Line("tmatmul l0c:f32[1,1], l0a:f32[1,1], l0b:f32[1,1]panels{16,16}, high=6, bias=bias:f32[1,1]", "");
    Line("%1023 = add -9223372036854775808, %1+9223372036854775807", "");
    Line("tfoo", "PARSE_OPCODE");
    Line("tabs l9:f32[1,8], ub:f32[1,8]", "PARSE_LOCATION");
    Line("tabs ub:f31[1,8], ub:f32[1,8]", "PARSE_TYPE");
    Line("tabs ub:f32[1 8], ub:f32[1,8]", "PARSE_SYNTAX");
    Line("tabs gm64:f32[1,8], ub:f32[1,8]", "PARSE_NUMBER");
    Line("%1024 = block_index", "PARSE_NUMBER");
    Line("%1 = add 1, 99999999999999999999", "PARSE_NUMBER");
    Line("pipe_barrier mte4", "PARSE_ARGUMENT");
    Line("tcvt_round ub:f16[1,8], ub:f32[1,8], mode=up", "PARSE_ARGUMENT");
    Line("tadd ub:f32[1,8], ub:f32[1,8]", "STRUCT_ARITY");
    Line("tabs ub:f32[1,8], ub:f32[1,8], ub:f32[1,8]", "STRUCT_ARITY");
    Line("tabs ub:f32[1,8], ub:f32[1,8], low=0", "STRUCT_ATTRIBUTE");
    Line("tclamp ub:f32[1,8], ub:f32[1,8], low=0, low=1", "STRUCT_ATTRIBUTE");
    Line("add 1, 2", "STRUCT_RESULT");
    Line("%1 = loop 0, 1, 1", "STRUCT_NESTING");
    Line("end_if", "STRUCT_NESTING");
  }

  void AddShapes() {
    Begin(0, Dimension::kLegality, Stage::kRun);
    Line("tadd ub:f32[2,8], f32(1)[2,8], f32(1)[1,8]", "LEGAL_SHAPE");
    Line("trowsum ub:f32[3,1], ub@512:f32[2,8]", "LEGAL_SHAPE");
    Line("tcolmax ub:f32[1,7], ub@512:f32[2,8]", "LEGAL_SHAPE");
    Line("mgather ub:f32[2,8], gm0:f32[4,8], gm1:i32[3,1]", "LEGAL_SHAPE");
    Line("mscatter gm2:f32[4,8], ub:f32[2,8], gm1:i32[3,1]", "LEGAL_SHAPE");
    Line("tgather ub:f32[2,8], ub@256:f32[1,8], ub@512:i32[2,8]", "LEGAL_SHAPE");
    Line("tscatter ub:f32[2,8], ub@256:f32[2,4], ub@512:i32[2,8]", "LEGAL_SHAPE");
    Line("tload ub:f32[1,257], gm0:f32[1,257]", "LEGAL_BOUNDS");
    Line("tload ub:f32[2,8], gm0@4064:f32[2,8]", "LEGAL_BOUNDS");
    Line("tload ub:f32[1,8], gm0@-4:f32[1,8]", "LEGAL_BOUNDS");
    Line("tload ub@4:f32[1,8], gm0:f32[1,8]",
         profile_.buffer(Space::kUb).alignment > 4 ? "LEGAL_BOUNDS" : "");
    Line("%1 = div 1, 0", "LEGAL_SCALAR");
    Line("set_flag v, mte2, 6", "LEGAL_FLAG");
  }

  void AddTuples() {
    Begin(1, Dimension::kLegality, Stage::kCheckLegal);
    const int64_t ub = profile_.buffer(Space::kUb).bytes;
    Line(fmt::format(".local ub={}", ub), "");
    if (ub < (1 << 30)) Line(fmt::format(".local ub={}", ub + 1), "LEGAL_CAPACITY");
    Line("%1 = load gm0:f32[1,1]", "LEGAL_DTYPE");
    Line("set_flag v, v, 0", "LEGAL_FLAG");
    Line("wait_flag all, v, 0", "LEGAL_FLAG");
    Line("tload gm2:f32[1,8], gm0:f32[1,8]", "LEGAL_LOCATION");
    Line("tload ub:f16[1,8], gm0:f32[1,8]", "LEGAL_DTYPE");
    Line("tload l0a:f32[1,8], gm0:f32[1,8]", NeedsPath(Space::kGlobal, Space::kL0A));
    Line("tstore gm2:f32[1,8], l1:f32[1,8]", NeedsPath(Space::kL1, Space::kGlobal));
    Line("tstore_cvt gm2:f64[1,8], l0c:f32[1,8]", "LEGAL_DTYPE");
    Line("tmov ub:f32[1,8], l0c:f32[1,8]", NeedsPath(Space::kL0C, Space::kUb));
    Line("tmov l1:f32[1,8], ub:f32[1,8]", NeedsPath(Space::kUb, Space::kL1));
    Line("tmov ub:f32[1,8]panels{8,16}, ub:f32[1,8]", "LEGAL_LAYOUT");
    Line("tabs gm2:f32[1,8], gm0:f32[1,8]", Staged("LEGAL_LOCATION"));
    Line("tadd ub:f64[1,8], ub:f64[1,8], ub:f64[1,8]", "LEGAL_DTYPE");
    Line("tadd ub:f32[1,8], ub:f32[1,8]{8,2}, ub:f32[1,8]", "LEGAL_LAYOUT");
    Line("tand ub:f32[1,8], ub:f32[1,8], ub:f32[1,8]", "LEGAL_DTYPE");
    Line("tcvt ub:f16[1,8], ub:bf16[1,8]", "LEGAL_DTYPE");
    Line("trowsum ub:f32[1,1], f32(1)[1,8]", "LEGAL_LOCATION");
    Line("trowargmax ub:f32[1,1], ub:f32[1,8]", "LEGAL_DTYPE");
    Line("tgather ub:f32[1,8], ub:f32[1,8], ub:u8[1,8]", "LEGAL_DTYPE");
    Line("twindowmax ub:f32[1,8], ub:f16[1,8]",
         profile_.has(isa::Opcode::kTWindowMax) ? "LEGAL_DTYPE" : "LEGAL_PROFILE");
    const auto product = [](const char* sum, const char* a, const char* b, const char* more = "") {
      return fmt::format("tmatmul l0c:{}[1,1], l0a:{}[1,1], l0b:{}[1,1]panels{{16,16}}{}", sum, a, b, more);
    };
    Line(product("f32", "f16", "bf16"), "LEGAL_DTYPE");
    Line(product("f16", "f16", "f16"), "LEGAL_DTYPE");
    Line(product("f32", "i8", "i8"), "LEGAL_DTYPE");
    Line(product("i32", "f32", "f32"), "LEGAL_DTYPE");
    if (!profile_.cube_has(DataType::kF32)) return;
    Line(product("f32", "f32", "f32", ", low=0"), Staged("LEGAL_EPILOGUE"));
    Line(product("f32", "f32", "f32", ", addend=l0c@1024:f32[1,1]"), Staged("LEGAL_EPILOGUE"));
    Line("tmatmul l0c:f32[1,1], l0a:f32[1,1], l0b:f32[1,1]", Staged("LEGAL_LAYOUT"));
    Line("tmatmul l0c:f32[1,2], l0a:f32[1,2], l0b:f32[2,2]{4,2}", "LEGAL_LAYOUT");
    Line("tmatmul l0c:f32[1,1], l1:f32[1,1], l0b:f32[1,1]panels{16,16}", Staged("LEGAL_LOCATION"));
  }

  /// Each program leaves a number in %9, which then picks the input's element.
  void AddScalarUnit() {
    Begin(2, Dimension::kSemantics, Stage::kRun);
    const std::pair<const char*, float> programs[] = {
        {"%9 = add 9223372036854775807, 9223372036854775807\n%9 = sub %9, -7", 5},
        {"%9 = mul -3, -4", 12},
        {"%9 = div -7, 2\n%9 = add %9, 10", 6},
        {"%9 = mod -7, 4", 1},
        {"%1 = min -1, 3\n%9 = max %1+3, -5", 2},
        {"%1 = less -1, 0\n%2 = less 0, 0\n%9 = sub %1, %2", 1},
        {"%1 = block_index\n%9 = load gm1@%1+44:i32[1,1]", 11},
        {"%1 = loop 2, 9, 3\n%9 = add %9, %1\nend_loop\n%1 = loop 4, 4, 1\n%9 = add 0, 0\nend_loop", 15},
        {"if 0\n%9 = add 1, 0\nelse\n%9 = add 2, 0\nend_if\nif -1\n%9 = mul %9, 4\nend_if", 8}};
    for (const auto& [program, result] : programs) {
      const char* ending =
          "\n%9 = mul %9, 4\ntload ub:f32[1,1], gm0@%9:f32[1,1]\npipe_barrier all\ntstore gm2:f32[1,1], "
          "ub:f32[1,1]";
      Add(program, program + std::string(ending), "").output = {result};
    }
  }

  void AddHazards() {
    Begin(3, Dimension::kOrdering, Stage::kRun);
    const std::string load = "tload ub:f32[2,8], gm0:f32[2,8]\n";
    const std::string fill = "tmov ub:f32[2,8], f32(1)[2,8]\n";
    const std::string use = "tabs ub@512:f32[2,8], ub:f32[2,8]\n";
    const std::string store = "tstore gm2:f32[2,8], ub:f32[2,8]\n";
    const std::string all = "pipe_barrier all\n";
    const auto flag = [](const char* pipes) {
      return fmt::format("set_flag {0}, 0\nwait_flag {0}, 0\n", pipes);
    };
    Add("read after write", load + use, Unordered("ORDER_RAW"));
    Add("read after write, with a flag", load + flag("mte2, v") + use, "");
    Add("a flag the wrong way", load + flag("v, mte2") + use, Unordered("ORDER_RAW"));
    Add("a flag set too early", "set_flag mte2, v, 0\n" + load + "wait_flag mte2, v, 0\n" + use,
        Unordered("ORDER_RAW"));
    Add("a barrier on one pipe", load + "pipe_barrier mte2\n" + use, Unordered("ORDER_RAW"));
    Add("order through a third pipe", load + flag("mte2, v") + flag("v, mte3") + store, "");
    Add("order through the Scalar unit", load + flag("mte2, s") + use, "");
    Add("write after read", load + all + use + load, Unordered("ORDER_WAR"));
    Add("write after two readers", load + all + store + use + flag("v, mte2") + load, Unordered("ORDER_WAR"));
    Add("write after write", load + fill, Unordered("ORDER_WAW"));
    Add("read after write in one pipe", fill + use, Unordered("ORDER_RAW"));
    Add("write after read in one pipe", fill + all + use + fill, Unordered("ORDER_WAR"));
    Add("write after write in one pipe", load + load, Unordered("ORDER_WAW"));
    Add("a barrier within a pipe", fill + "pipe_barrier v\n" + use, "");
    Add("a set does not drain its pipe", fill + flag("v, mte3") + use, Unordered("ORDER_RAW"));
    Add("a scalar load of a result", "tci ub:i32[1,8]\n%1 = load ub:i32[1,1]", Unordered("ORDER_RAW"));
    Add("read after write in global memory", load + all + store + "tload ub@512:f32[2,8], gm2:f32[2,8]",
        Unordered("ORDER_RAW"));
    Add("interleaved rows", "tload ub:f32[4,8]{16,1}, gm0:f32[4,8]\ntmov ub@32:f32[4,8]{16,1}, f32(1)[4,8]",
        "");
    Add("interleaved rows that touch",
        "tload ub:f32[4,9]{16,1}, gm0:f32[4,9]\ntmov ub@32:f32[4,8]{16,1}, f32(1)[4,8]",
        Unordered("ORDER_WAW"));
  }

  void AddFlags() {
    Begin(3, Dimension::kOrdering, Stage::kRun);
    const std::string set = "set_flag mte2, v, 0\n";
    const std::string wait = "wait_flag mte2, v, 0\n";
    Add("a wait alone", wait, "ORDER_DEADLOCK");
    Add("a wait before its set", wait + set, "ORDER_DEADLOCK");
    Add("a set alone", set, "ORDER_FLAG_LEFT");
    Add("two sets", set + set + wait + wait, "ORDER_FLAG_TWICE");
    Add("a set that may overtake a wait", set + wait + set + wait, Unordered("ORDER_FLAG_TWICE"));
    Add("a flag used again", set + wait + "set_flag v, mte2, 0\nwait_flag v, mte2, 0\n" + set + wait, "");
    Scenario& pipeline = Add("a double-buffered pipeline", kPipeline, "");
    for (int value = 0; value < 24; ++value) pipeline.output.push_back(static_cast<float>(2 * value));
    std::string one_slot(kPipeline);
    Add("a pipeline whose slots coincide", one_slot.replace(one_slot.find("mul %2, 32"), 10, "mul %2, 0"),
        Unordered("ORDER_WAR"));
  }

  void AddMemory() {
    Begin(3, Dimension::kOrdering, Stage::kRun);
    const std::string start =
        "%1 = block_index\n%2 = mul %1, 32\ntload ub:f32[1,8], gm0:f32[1,8]\npipe_barrier all\n";
    const std::string own = "tstore gm2@%2:f32[1,8], ub:f32[1,8]\npipe_barrier all\n";
    Add("blocks with their own rows", start + own, "").blocks = 3;
    Add("blocks that write the same bytes", start + "tstore gm2:f32[1,8], ub:f32[1,8]", "ORDER_RACE").blocks =
        2;
    Add("a block that reads another's result", start + own + "tload ub:f32[1,8], gm2:f32[1,8]", "ORDER_RACE")
        .blocks = 2;
    Add("a block that overwrites another's input", start + "if %1\ntstore gm0:f32[1,8], ub:f32[1,8]\nend_if",
        "ORDER_RACE")
        .blocks = 2;
    Add("local memory of an earlier block",
        "%1 = block_index\nif %1\ntabs ub:f32[1,8], ub:f32[1,8]\nelse\ntmov ub:f32[1,8], f32(1)[1,8]\nend_if",
        "ORDER_UNWRITTEN")
        .blocks = 2;
    Add("past what was loaded", start + "tabs ub@512:f32[1,9], ub:f32[1,9]", "ORDER_UNWRITTEN");
    Add("unwritten global memory", "tload ub:f32[1,8], gm2:f32[1,8]", "ORDER_UNWRITTEN");
    const std::string tall = "tload ub:f32[4,8], gm0:f32[4,8]\npipe_barrier all\n";
    Add("past the valid region", tall + start + "tabs ub@512:f32[4,8], ub:f32[4,8]", Staged("ORDER_INVALID"));
    Add("padding that was filled",
        "tmov ub:f32[4,8], f32(0)[4,8]\npipe_barrier all\n" + start + "tabs ub@512:f32[4,8], ub:f32[4,8]",
        "");
    Add("a result in place", tall + "tabs ub:f32[4,8], ub:f32[4,8]", "");
    Add("a result that overlaps its source", tall + "tabs ub@32:f32[4,8], ub:f32[4,8]", "ORDER_OVERLAP");
  }

  /// [[0, 1], [2, 3]] squared, twice over, along the profile's own way out of L0C.
  void AddCube() {
    if (profile_.in_place || !profile_.cube_has(DataType::kF32)) return;
    Begin(3, Dimension::kOrdering, Stage::kRun);
    const bool is_direct = profile_.path(Space::kL0C, Space::kGlobal) != Pipe::kNone;
    const std::string product = "tmatmul l0c:f32[2,2], l0a:f32[2,2], l0b:f32[2,2]panels{16,32}";
    const std::vector<std::string> lines = {
        ".local l1=64 l0a=512 l0b=512 l0c=1024 ub=64\ntload l1:f32[2,2], gm0:f32[2,2]\n",
        "set_flag mte2, mte1, 0\nwait_flag mte2, mte1, 0\n",
        "textract l0a:f32[2,2], l1:f32[2,2]\ntextract l0b:f32[2,2]panels{16,32}, l1:f32[2,2]\n",
        "set_flag mte1, m, 0\nwait_flag mte1, m, 0\n",
        product + "\n",
        "pipe_barrier m\n",
        product + ", addend=l0c:f32[2,2]\n",
        fmt::format("set_flag m, {0}, 0\nwait_flag m, {0}, 0\n",
                    Name(profile_.path(Space::kL0C, is_direct ? Space::kGlobal : Space::kUb))),
        is_direct ? "tstore gm2:f32[2,2], l0c:f32[2,2]"
                  : "tmov ub:f32[2,2], l0c:f32[2,2]\npipe_barrier all\ntstore gm2:f32[2,2], ub:f32[2,2]"};
    for (const size_t dropped : {1, 3, 5, 7, 9}) {
      std::string text;
      for (size_t line = 0; line < lines.size(); ++line) text += line == dropped ? "" : lines[line];
      const bool is_whole = dropped >= lines.size();
      Add(is_whole ? "a staged product" : "a staged product without " + lines[dropped], text,
          is_whole ? "" : Unordered("ORDER_RAW"))
          .output = {4, 6, 12, 22};
    }
  }

  void AddSnapshots() {
    Begin(3, Dimension::kDiagnostics, Stage::kRun);
    Add("the words for a syntax error", "tabs ub:f32[1,8]; ub:f32[1,8]",
        "PARSE_SYNTAX: expected ',', found ';' (line 2, column 17)");
    Add("the words for an illegal type", "tand ub:f32[1,8], ub:f32[1,8], ub:f32[1,8]",
        fmt::format("LEGAL_DTYPE: dst cannot be f32 (instruction 0, tand, on profile {})",
                    profile_.name.data()));
    Add("the words for a raised flag", "%1 = add 1, 1\nset_flag v, mte3, %1",
        "ORDER_FLAG_LEFT: flag v, mte3, 2 is still raised when the block ends\n"
        "  block 0, pipe v, instruction 1: set_flag v, mte3, %1\n"
        "  to mend it: wait for it before the end");
    Add("the words for a hazard",
        "set_flag mte2, v, 0\ntload ub:f32[2,8], gm0:f32[2,8]\ntabs ub@512:f32[1,8], "
        "ub@32:f32[1,8]\nwait_flag mte2, v, 0",
        Unordered("ORDER_RAW: bytes [32, 64) of ub (operand a) may be read before an earlier write to them "
                  "has ended\n"
                  "  block 0, pipe mte2, instruction 1: tload ub:f32[2,8], gm0:f32[2,8]\n"
                  "  block 0, pipe v, instruction 2: tabs ub@512:f32[1,8], ub@32:f32[1,8]\n"
                  "  to mend it: put `set_flag mte2, v, 1` after the first and `wait_flag mte2, v, 1` before "
                  "the second"));
  }

  const Profile& profile_;
  Scenario kind_;
  std::vector<Scenario> scenarios_;
};

}  // namespace

std::vector<Scenario> MakeScenarios(const Profile& profile) { return ScenarioMaker(profile).Make(); }

}  // namespace omlite::tools
