#pragma once

// From an ONNX model or a graph to an offline model. Nothing here throws or prints, and conversions on
// different threads are independent.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "omlite/base/result.h"
#include "omlite/base/tensor.h"
#include "omlite/graph/graph.h"
#include "omlite/graph/precision/options.h"
#include "omlite/graph/progress.h"
#include "omlite/importers/onnx.h"

namespace omlite {

struct Profile;

/// Several input shapes for one model. Each gear fills the dimensions that are -1 in `input_shapes`, and no
/// other may have more than one size.
struct Gears {
  enum class Kind : uint8_t {
    kNone,
    kBatchSize,  ///< One value for each gear; every -1 is a first dimension.
    kImageSize,  ///< Height and width for each gear; an input that has a -1 has two.
    kDims,       ///< For each gear, one value for each -1, in the order of `input_shapes`.
  };

  Kind kind = Kind::kNone;
  std::vector<Ints> values;  ///< 2 to 100 gears.
};

struct CompileOptions {
  ImportOptions onnx;  ///< Not used when compiling a Graph.
  /// A built-in profile, a chip's name or the path of a profile file.
  std::string soc_version = "host";
  const Profile* profile = nullptr;  ///< If set, used instead of `soc_version`. Borrowed for the call.
  std::vector<std::string> disabled_passes;  ///< Names from ListPasses(), or "all".
  bool no_fallback = false;                  ///< Fail rather than make an AI CPU task.
  Gears gears;                               ///< Only for ONNX models.
  std::vector<StatePair> states;
  PrecisionOptions precision;
  /// Keys and values to store in the file as they are. No run depends on them.
  std::vector<std::pair<std::string, std::string>> properties;
  bool keep_graph_text = false;          ///< Fill CompileSummary::graph_text.
  ProgressListener* progress = nullptr;  ///< Borrowed for the call.
  /// The text of an AIPP configuration, or nothing. The inputs that it names then take an image's bytes.
  std::string aipp;
};

/// What a conversion made. With gears, it describes the gear that needs the largest arena. Names are the
/// model's own bytes: escape them before showing them.
struct CompileSummary {
  struct Port {
    std::string name;
    TensorType type;
    bool sized_by_data = false;  ///< `type` is then a bound.
    Dims sizes;                  ///< Each axis as a number or an expression, of which `type` has the bounds.
  };
  struct Rewrites {
    std::string pass;
    std::string rule;  ///< "epilogue", "layer norm"...
    int64_t count = 0;
    bool fusion = false;  ///< It merged work, as opposed to tidying the graph.
  };
  struct Fallback {
    std::string op;                  ///< The graph operator.
    std::vector<std::string> nodes;  ///< The ONNX nodes whose work it does.
    std::string reason;
  };

  /// What a chip's default precision did, if it applied.
  struct Narrowing {
    struct Kept {
      std::string reason;
      std::vector<std::string> nodes;  ///< Each ONNX node is under one reason.
    };

    bool applied = false;
    int64_t products = 0;       ///< Convolutions and matrix products of f32.
    int64_t half_products = 0;  ///< Those whose factors became 16 bits.
    std::vector<Kept> kept;     ///< What stayed in f32.
    /// The same nodes as the lines of a --keep_dtype file. One that no line can name goes by its type.
    std::vector<std::string> keep_dtype;
  };

  std::string profile;
  Narrowing narrowing;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> states;  ///< Under their inputs' names.
  /// Each dimension of the inputs that was left open, with its final range. That may be one size.
  std::vector<OpenDimension> dimensions;
  /// The greatest size from data, among those that only ImportOptions::default_bound limits.
  std::optional<int64_t> data_bound;
  std::vector<std::string> notes;  ///< What the user should know. These are escaped.
  std::vector<Rewrites> rewrites;
  std::vector<Fallback> fallbacks;  ///< One for each AI CPU task.
  int64_t gears = 1;
  int64_t core_tasks = 0;
  int64_t macs = 0;         ///< Multiply-adds of all tasks, each counted once.
  int64_t core_macs = 0;    ///< Those of AI Core tasks.
  int64_t arena_bytes = 0;  ///< With the states, as Model::arena_bytes().
  int64_t arena_lower_bound_bytes = 0;
  int64_t weight_bytes = 0;
  int64_t file_bytes = 0;
  std::string graph_text;  ///< The optimized graph, if asked for.
};

/// An offline model in memory. Immutable, cheap to copy and safe to share between threads.
class CompiledModel {
 public:
  struct Contents;
  explicit CompiledModel(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  const CompileSummary& summary() const;
  /// Replaces `path` atomically: on failure an earlier file is untouched.
  Status Save(const std::string& path) const;
  /// The file's bytes, for Model::FromMemory.
  Result<std::vector<std::byte>> Bytes() const;

 private:
  std::shared_ptr<const Contents> contents_;
};

/// If the options have no default bound, and the model passes a limit or has operands too large for the AI
/// Core, the bound is halved until it fits, down to 64.
Result<CompiledModel> Compile(const std::string& onnx_path, const CompileOptions& options = {});
Result<CompiledModel> Compile(std::span<const std::byte> onnx_bytes, const CompileOptions& options = {});
/// For converting one model several times. It keeps its weights meanwhile, which takes more memory.
Result<CompiledModel> Compile(const OnnxModel& model, const CompileOptions& options = {});
/// Move the graph in, and each of its weights is freed as soon as it is packed.
Result<CompiledModel> Compile(Graph graph, const CompileOptions& options = {});

struct PassDescription {
  std::string_view name;
  std::string_view summary;
};

/// The passes that CompileOptions::disabled_passes may name, in the order in which they first run.
std::vector<PassDescription> ListPasses();

/// How far one ONNX node gets on a profile.
struct PortingVerdict {
  enum class Engine : uint8_t {
    kUnknown,  ///< The conversion stopped before this was decided.
    kNone,     ///< It needs no task: it was folded, became a view, or is unused.
    kAiCore,
    kAiCpu,  ///< At least one of its tasks falls back.
  };

  NodeVerdict node;
  Engine engine = Engine::kUnknown;
  /// Whether the profile can run it under these options; false too while the engine is unknown.
  bool legal = false;
  std::string reason;  ///< Why it falls back or is not legal. Reasons of the import are in `node`.
};

struct PortingReport {
  Status status;                      ///< What Compile() would say.
  std::vector<PortingVerdict> nodes;  ///< Empty if the file does not parse.
};

/// Goes as far with each node as it can, and writes nothing. With gears, it checks the first.
PortingReport CheckPorting(const std::string& onnx_path, const CompileOptions& options = {});

}  // namespace omlite
