#include <onnx/defs/parser.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/tests/fuzz/exercise.h"
#include "omlite/tools/cli/values.h"
#include "omlite/tools/convert/atc_flags.h"
#include "omlite/tools/convert/compile_flags.h"

namespace omlite::fuzz {
namespace {

constexpr const char* kSmallModel = R"(
  <ir_version: 8, opset_import: ["" : 16]>
  small (float[1,3,6,6] image, float[1,2] before, int64[2] shape) => (float[] after, float[] rows)
  <float[2,3,1,2] w = {1,2,3,4,5,6,7,8,9,10,11,12}, float[2,2] m = {1,2,3,4}> {
    features = Conv(image, w)
    active = Relu(features)
    pooled = GlobalAveragePool(active)
    flat = Flatten(pooled)
    mixed = MatMul(flat, m)
    after = Add(mixed, before)
    scores = Softmax(after)
    rows = Tile(scores, shape)
  })";

const std::string& SmallModel() {
  static const std::string file = [] {
    onnx::ModelProto model;
    OMLITE_ASSERT(onnx::OnnxParser::Parse(model, kSmallModel).IsOK());
    return model.SerializeAsString();
  }();
  return file;
}

/// A file in memory, with a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : descriptor_(memfd_create("fuzz", 0)) {
    OMLITE_ASSERT(write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

/// atc-lite on the small model, without writing the result.
class TrialConversion final : public tools::Command {
 public:
  explicit TrialConversion(Patience patience) : patience_(patience) {}

  tools::Usage Describe() override {
    tools::Usage usage{.name = "atc-lite", .options = flags_.Options()};
    for (tools::Option& option : atc_.Options()) usage.options.push_back(std::move(option));
    // An input must not choose code to load, or a folder to read.
    std::erase_if(usage.options, [](const tools::Option& option) {
      return option.name == "--op_plugin" || option.name == "--calibration";
    });
    return usage;
  }

  Status Prepare() override { return outcome.verdict = flags_.Prepare(); }
  Status Run() override { return outcome.verdict = Convert(); }

  Outcome outcome = {{Code::kInvalidArgument, "the command line does not parse"}};

 private:
  Status Convert() {
    OMLITE_TRY(atc_.CheckSupported());
    OMLITE_ASSIGN(CompileOptions options, flags_.Load(MemoryFile(SmallModel()).path()));
    OMLITE_TRY(atc_.Apply(options));
    outcome = ConvertAndExercise(SmallModel(), options, patience_);
    return outcome.verdict;
  }

  Patience patience_;
  tools::CompileFlags flags_;
  tools::AtcFlags atc_;
};

Outcome TryCommandLine(const std::vector<std::string>& words, Patience patience) {
  const auto pointers_to = [](const std::vector<std::string>& texts) {
    std::vector<const char*> pointers(texts.size());
    std::ranges::transform(texts, pointers.begin(), [](const std::string& text) { return text.c_str(); });
    return pointers;
  };
  TrialConversion conversion(patience);
  const auto respelled =
      tools::RespellAtcArguments(std::ssize(words), pointers_to(words).data(), conversion.Describe().options);
  tools::RunProgram(conversion, std::ssize(respelled), pointers_to(respelled).data());
  return conversion.outcome;
}

Outcome TryFile(std::string_view kind, std::string_view text, Patience patience) {
  if (kind == "profile") {
    const Result<Profile> profile = ParseProfile(text);
    if (!profile) return {profile.status()};
    return ConvertAndExercise(SmallModel(),
                              {.onnx = {.input_values = {{"shape", "1,2"}}}, .profile = &*profile}, patience);
  }
  const MemoryFile file(text);
  if (kind == "switches") return {tools::ReadFusionSwitches(file.path()).status()};
  // No folder can be made there, so a list that compiles fails only then, and nothing is written.
  if (tools::CommandFiles files; kind == "singleop")
    return {tools::ConvertSingleOperators(file.path(), "/dev/null/ops", {}, files)};
  if (kind != "aipp" && kind != "keep_dtype")
    return {{Code::kInvalidArgument, "the first line names no kind"}};
  return TryCommandLine({"atc-lite", "--input_value=shape=1,2", "--precision_mode=force_fp16",
                         kind == "aipp" ? "--insert_op_conf" : "--keep_dtype", file.path()},
                        patience);
}

}  // namespace

Outcome TryFlags(std::string_view input, Patience patience) {
  const std::string_view kind = input.substr(0, input.find('\n'));
  if (kind != "flags") return TryFile(kind, input.substr(std::min(kind.size() + 1, input.size())), patience);
  if (input.find('/') != std::string_view::npos)
    return {{Code::kInvalidArgument, "a fuzzer's flags name no files in other folders"}};
  return TryCommandLine(tools::Split(input, '\n'), patience);
}

}  // namespace omlite::fuzz
